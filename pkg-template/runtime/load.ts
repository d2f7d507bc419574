import * as glue from '../wasm/belay.js'
import { cannotStart, wasmSource } from './source.js'

export function load(): void {
  const read = wasmSource()
  try {
    glue.initSync({ module: read() })
  } catch (cause) {
    throw cannotStart(cause)
  }
}
