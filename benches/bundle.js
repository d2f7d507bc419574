// Builds apps with Vite, which gives the peers their best size.
import { join } from 'node:path'
import { build } from 'vite'
import { readJson } from '../scripts/lib/files.js'
import { root } from '../scripts/lib/shell.js'
import { entrySource } from './apps.js'

const BENCHES = join(root, 'benches')
const ENTRY = join(BENCHES, 'entry.js')

const built = new Map()

/** The app's files by name. `app.js` is its entry, and `isEager` marks those that load with it. */
export function bundle(subject, protocols) {
  const source = entrySource(subject, protocols)
  if (!built.has(source)) built.set(source, buildFrom(source))
  return built.get(source)
}

async function buildFrom(source) {
  const { name, exports } = readJson(join(root, 'package.json'))
  const { output } = await build({
    root: BENCHES,
    configFile: false,
    logLevel: 'error',
    plugins: [
      {
        name: 'entry',
        enforce: 'pre',
        resolveId(id) {
          if (id === ENTRY) return id
          if (id.startsWith(name)) return this.resolve(join(root, exports[`.${id.slice(name.length)}`].default))
        },
        load: (id) => (id === ENTRY ? source : undefined),
      },
    ],
    build: {
      write: false,
      modulePreload: false,
      rolldownOptions: { input: ENTRY, preserveEntrySignatures: 'strict', output: { entryFileNames: 'app.js' } },
    },
  })
  const eager = new Set(['app.js'])
  for (const name of eager)
    for (const imported of output.find((file) => file.fileName === name).imports) eager.add(imported)
  return new Map(
    output.map(({ fileName, code, source }) => [fileName, { code: code ?? source, isEager: eager.has(fileName) }]),
  )
}
