import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces } from '../wasm/inline/bedrock.js'

export * from '../models/bedrock.js'

supplied.parts.bedrock = pieces
