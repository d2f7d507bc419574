// How the wasm is shrunk and put inside JavaScript. pkg-template/runtime/inlined.ts takes it out again.
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { makeIfStale, replaceFile } from './files.js'
import { root, run } from './shell.js'
import { pack } from './wasm-text.js'

export const RUST_FLAGS = [
  // Data lies above the stack. With half the usual one, each address in the code is a byte shorter.
  '-Clink-arg=-zstack-size=524288',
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

/** The modules that carry the wasm, by file name, and the wasm's text. */
export function embed(wasm) {
  const { text, unpacker } = pack(wasm)
  const modules = {
    // An object, since a minifier would move a plain string into the function that uses it, to be parsed a second time.
    'inline.js': `export const packed = { unpacker: '${assemble(unpacker).toString('base64')}', text: '${text}' }\n`,
    'inline.d.ts': 'export const packed: { unpacker: string; text: string }\n',
  }
  return { modules, text }
}

function assemble(source) {
  const [input, output] = ['wat', 'wasm'].map((extension) => join(root, `target/unpacker/unpacker.${extension}`))
  replaceFile(input, source)
  makeIfStale({ output, inputs: [input] }, () => run('wasm-as', [input, '-o', output]))
  return readFileSync(output)
}
