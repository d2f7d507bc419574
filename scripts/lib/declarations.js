import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { readJson } from './files.js'
import { root } from './shell.js'

const RELATIVE_IMPORT = /(?:from |import ?\(?)['"](\.[^'"]*)\.js['"]/g

/** The declaration files that the package's entries lead to, relative to pkg/. They are read from `folders`. */
export function publicDeclarations(folders) {
  const entries = Object.values(readJson(join(root, 'package.json')).exports)
  const reached = new Set(entries.flatMap(({ types }) => (types ? relative('pkg', types) : [])))
  for (const name of reached) {
    const path = folders.map((folder) => join(folder, name)).find(existsSync)
    const code = path ? readFileSync(path, 'utf8') : ''
    for (const [, target] of code.matchAll(RELATIVE_IMPORT)) reached.add(join(dirname(name), `${target}.d.ts`))
  }
  return reached
}

/** The lines of wasm-bindgen's declarations that say `any`. `InitOutput` is the raw instance, which nothing calls. */
export function untypedExports(declarations) {
  const code = declarations.replace(/\/\*\*.*?\*\/|^export interface InitOutput \{.*?^\}/gms, '')
  return code.split('\n').filter((line) => /\b(any|Function)\b/.test(line))
}
