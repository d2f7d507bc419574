// Fails if what a five-provider app downloads has grown past the budget. Run it after `npm run build`.
//
// It bundles with esbuild, so that CI need not install the benchmark's packages. Vite's result is a little smaller.
import { brotliCompressSync } from 'node:zlib'
import { fail } from '../scripts/lib/shell.js'
import { bundleWithEsbuild } from '../scripts/lib/size.js'
import { entrySource, PROTOCOLS } from './apps.js'

const BUDGET_KB = 213

const kB = brotliCompressSync((await bundleWithEsbuild(entrySource('belay', PROTOCOLS))).code).length / 1000
const verdict = `A five-provider app is ${kB.toFixed(1)} kB with brotli, and the budget is ${BUDGET_KB} kB.`
if (kB > BUDGET_KB) fail(`${verdict} docs/performance.md says where the bytes go.`)
console.log(verdict)
