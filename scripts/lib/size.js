import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { readJson } from './files.js'
import { root } from './shell.js'

/** Prints what a page downloads: the wasm alone, and the root with every provider as one minified bundle. */
export async function printSize() {
  console.log(row('', 'raw', 'gzip', 'brotli'))
  console.log(sizeRow('wasm', readFileSync(join(root, 'pkg/wasm/belay_bg.wasm'))))
  console.log(sizeRow('bundle, wasm inlined', await bundle()))
}

async function bundle() {
  const { exports } = readJson(join(root, 'package.json'))
  const entries = Object.keys(exports).filter((subpath) => subpath === '.' || subpath.startsWith('./models/'))
  return bundleWithEsbuild(
    entries.map((subpath, n) => `export * as entry${n} from '${exports[subpath].default}'`).join('\n'),
  )
}

/** A module's source, minified with all that it imports from this package. */
export async function bundleWithEsbuild(contents) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    minify: true,
    format: 'esm',
    external: Object.keys(readJson(join(root, 'package.json')).peerDependencies),
    write: false,
  })
  return outputFiles[0].contents
}

function sizeRow(name, bytes) {
  const sizes = [bytes, gzipSync(bytes, { level: 9 }), brotliCompressSync(bytes)]
  return row(name, ...sizes.map(({ length }) => `${(length / 1000).toFixed(1)} kB`))
}

function row(name, ...cells) {
  return name.padEnd(22) + cells.map((cell) => cell.padStart(10)).join('')
}
