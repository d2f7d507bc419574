// Every entry that works without `init()` imports this. It notes where the wasm is, and decodes and compiles nothing.
import { inlinedWasm } from '../runtime/inlined.js'
import { supplyWasm } from '../runtime/source.js'

supplyWasm(inlinedWasm)
