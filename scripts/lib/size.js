// What apps download, as esbuild bundles them. Vite's result is a little smaller.
import { basename, join } from 'node:path'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { readJson } from './files.js'
import { root } from './shell.js'

const { name, exports, peerDependencies } = readJson(join(root, 'package.json'))

const AGENT = `export { Agent, tool } from '${name}'`
const PROVIDERS = ['anthropic', 'bedrock', 'google', 'openai'].map((each) => `export * from '${name}/models/${each}'`)
const SUBPATHS = Object.keys(exports).filter((path) => exports[path].types && path !== '.' && path !== './slim')

/** The source of an app for each entry. One that is named for a subpath has an agent, a tool and all of that subpath. */
export const APPS = {
  'an agent and a tool': AGENT,
  'five protocols': [AGENT, ...PROVIDERS].join('\n'),
  'all of the root': `export * from '${name}'`,
  'all of slim': `export * from '${name}/slim'`,
  ...Object.fromEntries(SUBPATHS.map((path) => [path.slice(2), `${AGENT}\nexport * from '${name}${path.slice(1)}'`])),
}

/** The minified `code` that loads with an app, and how many bytes of it come from each of the `files`. */
export async function bundleWithEsbuild(contents) {
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: root },
    absWorkingDir: root,
    outdir: 'app',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    external: Object.keys(peerDependencies),
    metafile: true,
    write: false,
  })
  const eager = new Set(['app/stdin.js'])
  for (const output of eager) {
    for (const { path, kind, external } of metafile.outputs[output].imports) {
      if (kind === 'import-statement' && !external) eager.add(path)
    }
  }
  const inputs = [...eager].flatMap((output) => Object.entries(metafile.outputs[output].inputs))
  return {
    code: Buffer.concat(
      outputFiles.filter(({ path }) => eager.has(`app/${basename(path)}`)).map((file) => file.contents),
    ),
    files: inputs
      .map(([file, { bytesInOutput }]) => ({ name: file, size: bytesInOutput }))
      .filter(({ size }) => size > 0),
  }
}

/** Prints a table of the raw and compressed size of each value in `contents`. */
export function printSizes(title, contents) {
  printRow(`\n${title}`, 'raw', 'gzip', 'brotli')
  for (const [label, content] of Object.entries(contents)) {
    const forms = [Buffer.from(content), gzipSync(content, { level: 9 }), brotliCompressSync(content)]
    printRow(` ${label}`, ...forms.map(({ length }) => inKilobytes(length)))
  }
}

export function printRow(label, ...cells) {
  const width = label.startsWith('\n') ? 81 : 80
  console.log(label.slice(0, width).padEnd(width) + cells.map((cell) => cell.padStart(10)).join(''))
}

export function inKilobytes(bytes) {
  return `${(bytes / 1000).toFixed(1)} kB`
}
