// npm run build [-- --ts | --quick]
//   --ts     compiles only the TypeScript
//   --quick  skips wasm-opt and the size report
import { parseArgs } from 'node:util'
import { buildPackage } from './lib/package.js'

const { ts, quick } = parseArgs({ options: { ts: { type: 'boolean' }, quick: { type: 'boolean' } } }).values

await buildPackage({ wasm: !ts, optimize: !quick })

if (!ts && !quick) {
  // Imported late, because it needs an npm package that the build may only just have installed.
  const { APPS, bundleWithEsbuild, printSizes } = await import('./lib/size.js')
  const { code } = await bundleWithEsbuild(APPS['five protocols'])
  printSizes('The download (`npm run size` says more)', { 'five protocols': code })
}
