import { decodeBase64 } from '../content/base64.js'
import * as glue from '../wasm/belay.js'
import inlined from '../wasm/inline.js'

export function load(): void {
  try {
    glue.initSync({ module: decodeBase64(inlined) as BufferSource })
  } catch (cause) {
    const remedy = "If the page has a Content Security Policy, add 'wasm-unsafe-eval' to its script-src."
    throw new Error(`Belay could not start its WebAssembly runtime (${cause}). ${remedy}`, { cause })
  }
}
