import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces } from '../wasm/inline/google.js'

export * from '../models/google.js'

supplied.parts.google = pieces
