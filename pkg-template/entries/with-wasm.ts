// Every entry that works without `init()` imports this. It notes where the wasm is, and decodes and compiles nothing.
import { supplied } from '../runtime/source.js'
import { moduleOf } from '../runtime/unpack.js'
import { core } from '../wasm/inline/core.js'

supplied.core = () => moduleOf(core)
