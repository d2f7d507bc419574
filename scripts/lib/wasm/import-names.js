// Gives the wasm's imports short names. wasm-bindgen ends each in a hash, which does not compress and is downloaded twice.
import { createHash } from 'node:crypto'
import { join, list, name, SECTION, unsigned, writeSections } from './binary.js'
import { KIND, readModule } from './module.js'

/** Renames them in the `wasm` and in the `glue` that supplies them. */
export function withShortImportNames({ wasm, glue }) {
  const { sections, functions, exports } = readModule(wasm)
  const imported = functions.filter((each) => each.import)
  const names = imported.map((each) => each.import.name)
  // One keeps a hash of all the names, so that the wasm of a version which has others still fails to link.
  const allNames = [...names, ...exports.map((each) => each.name)].join()
  const hash = createHash('sha256').update(allNames).digest('hex').slice(0, 8)
  const shortName = (index) => `_${index === 0 ? hash : index.toString(36)}`

  const content = list(
    imported.map(({ import: { module }, type }, n) =>
      join(name(module), name(shortName(n)), KIND.function, unsigned(type)),
    ),
  )
  const rename = (code, long, n) => {
    if (!code.includes(` ${long}: `)) throw new Error(`wasm-bindgen's glue does not supply ${long}.`)
    return code.replace(` ${long}: `, ` ${shortName(n)}: `)
  }
  return {
    wasm: writeSections(sections.map((each) => (each.id === SECTION.import ? { ...each, content } : each))),
    glue: names.reduce(rename, glue),
  }
}
