// How the wasm is shrunk and put inside JavaScript. pkg-template/runtime/unpack.ts takes it out again.
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { makeIfStale, replaceFile } from './files.js'
import { root, run } from './shell.js'
import { pack } from './wasm-text/pack.js'

const PIECE_TYPE = '{ layout: number[]; text: string }'

export const RUST_FLAGS = [
  // Data lies above the stack. With half the usual one, each address in the code is a byte shorter.
  '-Clink-arg=-zstack-size=524288',
  // Inlining a function that has a large frame makes its caller's larger, and the offsets in a large frame compress badly.
  '-Cllvm-args=-inline-max-stacksize=32',
  // These say which data and table slots each function uses.
  '-Clink-arg=--emit-relocs',
  // A panic names its file, and that must not show where the package was built.
  `--remap-path-prefix=${process.env.RUSTUP_HOME || join(homedir(), '.rustup')}=`,
  `--remap-path-prefix=${process.env.CARGO_HOME || join(homedir(), '.cargo')}=`,
]

export const WASM_OPT_FLAGS = [
  '-Oz',
  // Inlining more makes the file smaller and the download larger: functions that were alike stop being so.
  '--one-caller-inline-max-function-size=40',
  '--skip-pass=merge-similar-functions',
  // The lowest addresses are the far end of the stack, and fresh memory is zero.
  '--low-memory-unused',
  '--zero-filled-memory',
  '--reorder-functions-by-name',
  // Keeps the functions' names, for the size report. They are not shipped.
  '--debuginfo',
]

/** The modules that carry the pieces, by file name, and each piece's text. `inline/` has a list of pieces for each part. */
export function embed(pieces) {
  const { packed, unpacker } = pack(pieces.map(({ wasm }) => wasm))
  const modules = {
    'inline/core.js': `export { piece as core } from '../pieces/core.js'\n`,
    'inline/core.d.ts': `export const core: ${PIECE_TYPE}\n`,
    'unpacker.js': `export const unpacker = '${assemble(unpacker, 'package').toString('base64')}'\n`,
    'unpacker.d.ts': 'export const unpacker: string\n',
  }
  // A `+` in a URL is a space to some servers.
  const fileOf = ({ name }) => `pieces/${name.replaceAll('+', '.')}.js`
  for (const [n, { text, layout }] of packed.entries()) {
    // An object, since a minifier would move a plain string into the function that uses it, to be parsed a second time.
    modules[fileOf(pieces[n])] = `export const piece = { layout: [${layout}], text: '${text}' }\n`
  }
  for (const part of new Set(pieces.flatMap(({ parts }) => parts))) {
    const own = pieces.filter(({ parts }) => parts.includes(part))
    const imports = own.map((piece, n) => `import { piece as piece${n} } from '../${fileOf(piece)}'\n`)
    modules[`inline/${part}.js`] = `${imports.join('')}export const pieces = [${own.map((_, n) => `piece${n}`)}]\n`
    modules[`inline/${part}.d.ts`] = `export const pieces: ${PIECE_TYPE}[]\n`
  }
  return { modules, texts: packed.map(({ text }) => text) }
}

/** Turns a module's text form into its bytes. `name` keeps one caller's files from another's. */
export function assemble(source, name) {
  const [input, output] = ['wat', 'wasm'].map((extension) => join(root, `target/unpacker/${name}.${extension}`))
  replaceFile(input, source)
  makeIfStale({ output, inputs: [input] }, () => run('wasm-as', [input, '-o', output]))
  return readFileSync(output)
}
