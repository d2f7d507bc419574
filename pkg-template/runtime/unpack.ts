import { decodeBase64 } from '../base/base64.js'
import { unpacker } from '../wasm/unpacker.js'

/** A wasm module that is embedded in the package's JavaScript, in the form of scripts/lib/wasm-text/. */
export interface Piece {
  layout: number[]
  text: string
  compiled?: WebAssembly.Module
}

type Unpacker = { memory: WebAssembly.Memory; start: WebAssembly.Global; unpack(...layout: number[]): number }

let compiledUnpacker: WebAssembly.Module | undefined

/** Compiles a piece the first time that it is asked for. */
export function moduleOf(piece: Piece): WebAssembly.Module {
  compiledUnpacker ??= new WebAssembly.Module(decodeBase64(unpacker) as BufferSource)
  piece.compiled ??= new WebAssembly.Module(unpack(compiledUnpacker, piece))
  return piece.compiled
}

export function unpack(module: WebAssembly.Module, { layout, text }: Piece): BufferSource {
  // An instance for each, so that its memory is not kept.
  const { memory, start, unpack } = new WebAssembly.Instance(module).exports as Unpacker
  new TextEncoder().encodeInto(text, new Uint8Array(memory.buffer))
  return new Uint8Array(memory.buffer, start.value, unpack(...layout))
}
