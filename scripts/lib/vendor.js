// Copies a library into the package, which has no dependencies and must load in a page that has no bundler.
import { copyFileSync, readFileSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { root } from './shell.js'

/** Each compiled file that only re-exports from a library, with that library. */
const VENDORED = { 'page/outline/accessibility.js': 'dom-accessibility-api' }

/** What browsers have in place of dom-accessibility-api's polyfills, which are for Internet Explorer. */
const BUILT_IN = { 'array.from.mjs': 'Array.from', 'SetLike.mjs': 'Set' }

/** Code of the library's that a browser never reaches, with what takes its place. */
const UNREACHED = [
  // Messages for its own developers, and for a node with no window, which it is never given.
  [/throw new \w*Error\([^;]*\);/g, 'throw new TypeError();'],
  // A search for labels, for where elements have no `labels`.
  ['= getLabels(node)', '= node.labels ?? null'],
]

/** The library is published as ES5, which is larger than the sources in its maps. */
const fromSources = {
  name: 'from-sources',
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.mjs$/ }, ({ path }) => {
      const builtIn = BUILT_IN[basename(path)]
      const [source] = JSON.parse(readFileSync(`${path}.map`, 'utf8')).sourcesContent
      const reached = UNREACHED.reduce((code, edit) => code.replace(...edit), source)
      return { contents: builtIn ? `export default ${builtIn}` : reached, loader: 'ts' }
    }),
}

/** Replaces each such file with the code that it exports, and puts the library's licence beside it. */
export async function vendorLibraries(compiledDir) {
  // Loaded late, because the build may only just have installed it.
  const { build } = createRequire(import.meta.url)('esbuild')
  for (const [name, library] of Object.entries(VENDORED)) {
    const [file, folder] = [join(compiledDir, name), join(root, 'node_modules', library)]
    const { version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const licenceFile = join(folder, 'LICENSE.md')
    const [copyright] = readFileSync(licenceFile, 'utf8').match(/^Copyright.*/m)
    await build({
      stdin: { contents: readFileSync(file, 'utf8'), resolveDir: root },
      absWorkingDir: dirname(realpathSync(folder)),
      bundle: true,
      plugins: [fromSources],
      resolveExtensions: ['.mjs'],
      // An app's minifier has to keep properties' names. Nothing outside the library reads these.
      mangleProps: /^(isEmbeddedInLabel|isReferenced|recursion|compute|computedStyleSupportsPseudoElements)$/,
      format: 'esm',
      banner: { js: `/*! ${library} ${version} | ${license} | ${copyright} */` },
      outfile: file,
    })
    copyFileSync(licenceFile, join(dirname(file), `${library}.LICENSE.md`))
  }
}
