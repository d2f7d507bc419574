import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces as chat } from '../wasm/inline/openai-chat.js'

export type { LoadOptions, LocalModel, LocalModelConfig, LocalModelOptions } from '../local/model.js'
export type { ModelProgress } from '../models/progress.js'

supplied.parts['openai-chat'] = chat
