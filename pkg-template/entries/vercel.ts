import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces } from '../wasm/inline/vercel.js'

export * from '../models/vercel.js'

supplied.parts.vercel = pieces
