import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces as chat } from '../wasm/inline/openai-chat.js'
import { pieces as responses } from '../wasm/inline/openai-responses.js'

export * from '../models/openai.js'

supplied.parts['openai-chat'] = chat
supplied.parts['openai-responses'] = responses
