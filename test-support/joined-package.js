// pkg/ with all its code in one file. A page that Playwright watches spends seconds on fetching hundreds of modules.
//
// Each module keeps its path and its exports, and still runs only once something imports it. The fault matrix and
// tests/packaging/ load the package as it ships.
import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildSync } from 'esbuild'
import { filesIn, makeIfStale, replaceFile } from '../scripts/lib/files.js'
import { root } from '../scripts/lib/shell.js'

const source = join(root, 'pkg')
const folder = join(root, 'target/joined')
const JOINED = 'joined.js'

const OPTIONS = {
  absWorkingDir: source,
  bundle: true,
  packages: 'external',
  ignoreAnnotations: true,
  write: false,
  logOverride: { 'empty-import-meta': 'error' },
}

/** The folder to serve as /pkg/. */
export function joinedPackage() {
  const files = filesIn(source).filter((name) => !name.endsWith('.d.ts'))
  const inputs = [fileURLToPath(import.meta.url), ...files.map((name) => join(source, name))]
  makeIfStale({ output: join(folder, JOINED), inputs }, () => {
    const modules = files.filter((name) => name.endsWith('.js'))
    const others = files.filter((name) => !name.endsWith('.js')).map((name) => [name, readFileSync(join(source, name))])
    for (const [name, content] of [[JOINED, joined(modules)], ...standIns(modules), ...others]) {
      replaceFile(join(folder, name), content)
    }
  })
  return folder
}

/** As CommonJS, since an `import` of a peer would be moved to the top, where every page would need that peer. */
function joined(modules) {
  const loaders = modules.map((name) => `'${name}': () => require('./${name}')`)
  const { outputFiles } = buildSync({
    ...OPTIONS,
    stdin: { contents: `Object.assign(load, { ${loaders} })`, resolveDir: source },
    format: 'cjs',
    keepNames: true,
    banner: {
      js: 'export const load = {}, peers = {}\nconst require = (name) => ({ __esModule: true, ...peers[name] })',
    },
  })
  return outputFiles[0].text
}

/** For each module, one that imports the peers that it needs, and takes its exports from the joined file. */
function standIns(modules) {
  const options = { ...OPTIONS, entryPoints: modules, outdir: '/', splitting: true, format: 'esm', metafile: true }
  const { inputs, outputs } = buildSync(options).metafile
  const entries = Object.values(outputs).filter(({ entryPoint }) => entryPoint)
  return entries.map(({ entryPoint, exports }) => {
    const lines = [
      `import { load, peers } from './${posix.relative(posix.dirname(entryPoint), JOINED)}'`,
      ...peersOf(entryPoint, inputs).map(
        (name, n) => `import * as peer${n} from '${name}'; peers['${name}'] = peer${n}`,
      ),
      `const { ${exports.map((name, n) => `${name}: export${n}`)} } = load['${entryPoint}']()`,
      `export { ${exports.map((name, n) => `export${n} as ${name}`)} }`,
    ]
    return [entryPoint, lines.join('\n')]
  })
}

function peersOf(module, inputs) {
  const reached = new Set([module])
  for (const name of reached) {
    for (const { path, kind, external } of inputs[name]?.imports ?? []) {
      if (!external || kind === 'import-statement') reached.add(path)
    }
  }
  return [...reached].filter((name) => !inputs[name])
}
