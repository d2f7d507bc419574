import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces as chat } from '../wasm/inline/openai-chat.js'

export * from '../local/exports.js'

supplied.parts['openai-chat'] = chat
