import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces } from '../wasm/inline/anthropic.js'

export * from '../models/anthropic.js'

supplied.parts.anthropic = pieces
