import { decodeBase64 } from '../base/base64.js'
import { packed } from '../wasm/inline.js'

type Unpacker = { memory: WebAssembly.Memory; unpack(): void; start: WebAssembly.Global; length: WebAssembly.Global }

/** The wasm that is embedded in the package's JavaScript, in the form of scripts/lib/wasm-text.js. */
export function inlinedWasm(): BufferSource {
  const { text, unpacker } = packed
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(decodeBase64(unpacker) as BufferSource))
  const { memory, unpack, start, length } = exports as Unpacker
  new TextEncoder().encodeInto(text, new Uint8Array(memory.buffer))
  unpack()
  return new Uint8Array(memory.buffer, start.value, length.value)
}
