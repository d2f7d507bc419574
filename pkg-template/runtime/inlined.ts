import { decodeBase64 } from '../content/base64.js'
import inlined from '../wasm/inline.js'

/** The wasm that is embedded in the package's JavaScript. */
export function inlinedWasm(): BufferSource {
  return decodeBase64(inlined) as BufferSource
}
