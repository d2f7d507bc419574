import './with-wasm.js'
import { supplied } from '../runtime/source.js'
import { pieces as chat } from '../wasm/inline/openai-chat.js'

export type { BuiltInAvailability } from '../local/built-in/api.js'
export { BuiltInModel, type BuiltInModelConfig, type BuiltInModelOptions } from '../local/built-in/model.js'
export type { FileSource } from '../local/download/source.js'
export type { LoadOptions, LocalModel, LocalModelConfig, LocalModelOptions } from '../local/model.js'
export { WllamaModel, type WllamaModelOptions } from '../local/wllama/model.js'
export type { ModelProgress } from '../models/progress.js'

supplied.parts['openai-chat'] = chat
