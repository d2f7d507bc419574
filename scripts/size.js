// npm run size [-- --top 40 --app models/openai]: says where the bytes of the last build are.
//   --top  how many modules, functions and files to list
//   --app  the app whose JavaScript is listed
import { readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { readJson } from './lib/files.js'
import { CONTENTS_FILE, WASM_FILE } from './lib/package.js'
import { fail } from './lib/shell.js'
import { APPS, bundleWithEsbuild, inKilobytes, printRow, printSizes } from './lib/size.js'

const options = { top: { type: 'string', default: '25' }, app: { type: 'string', default: 'an agent and a tool' } }
const { top, app } = parseArgs({ options }).values
if (!Object.hasOwn(APPS, app)) fail(`--app takes one of: ${Object.keys(APPS).join(', ')}.`)

const bundles = {}
for (const [name, source] of Object.entries(APPS)) bundles[name] = await bundleWithEsbuild(source)
printSizes('Apps', Object.fromEntries(Object.entries(bundles).map(([name, { code }]) => [name, code])))

const pieces = readJson(CONTENTS_FILE)
const texts = Object.fromEntries(pieces.map(({ name, text }) => [name, text]))
printSizes('The wasm: the whole file, and each piece as it is embedded', { file: readFileSync(WASM_FILE), ...texts })

const [{ functions, dataSize }] = pieces
const byModule = functions.map(({ name, size }) => ({ name: moduleOf(name), size }))
printLargest("The wasm's core, by module", [...byModule, { name: '(data)', size: dataSize }])
printLargest("The wasm's core, by function", functions)
printLargest(`The JavaScript of ${app}, by file`, bundles[app].files)

/** A generic function counts for the first of Belay's modules in its name, if there is one. */
function moduleOf(name) {
  const path = /belay::((?:[a-z_0-9]+::){1,2})/.exec(name) ?? /((?:[a-z_0-9]+::){1,2})/.exec(name)
  return path?.[1].slice(0, -2) ?? '(exports and intrinsics)'
}

/** Items of one name, such as the copies of a generic function, are added up. */
function printLargest(title, items) {
  const totals = new Map()
  for (const { name, size } of items) {
    const { bytes = 0, count = 0 } = totals.get(name) ?? {}
    totals.set(name, { bytes: bytes + size, count: count + 1 })
  }
  printRow(`\n${title}`, 'raw', 'count')
  const largest = [...totals].sort(([, first], [, second]) => second.bytes - first.bytes).slice(0, Number(top))
  for (const [name, { bytes, count }] of largest) printRow(` ${name}`, inKilobytes(bytes), String(count))
}
