import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { run } from '../../scripts/lib/shell.js'
import { WASM_TARGET } from '../../scripts/lib/toolchain.js'
import { tempFolder } from '../../test-support/project.js'

const FLAGS = [
  '--edition=2024',
  '--crate-type=cdylib',
  '-Copt-level=z',
  '-Cstrip=debuginfo',
  '-Clink-arg=--emit-relocs',
]

/** The wasm of a program in fixture/, which rustc links as it does the real one. */
export function linkFixture(name) {
  const output = join(tempFolder(), `${name}.wasm`)
  run('rustc', [`tests/build/fixture/${name}.rs`, '--target', WASM_TARGET, ...FLAGS, '-o', output])
  return readFileSync(output)
}
