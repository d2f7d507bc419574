import * as is from '../base/options.js'
import type { Message } from '../content/message.js'
import { expectPart } from '../runtime/wasm.js'
import { knownContextLimit } from './known-models.js'
import { Model, type StreamOptions } from './model.js'
import type { ModelStreamEvent } from './stream-events.js'
import { VercelAttempt } from './vercel/attempt.js'
import { configRules, providerRule, type VercelModelConfig, type VercelModelOptions } from './vercel/config.js'
import type { VercelLanguageModel } from './vercel/specification.js'

export type { VercelModelConfig, VercelModelOptions }

const OWNER = 'VercelModel'

/** Any language model of the AI SDK, with the same errors, retries and history repair as Belay's own models. */
export class VercelModel extends Model<VercelModelConfig> {
  readonly #provider: VercelLanguageModel
  #config: VercelModelConfig

  constructor(options: VercelModelOptions) {
    is.checkOptions(OWNER, options, { provider: providerRule, ...configRules })
    super()
    expectPart('vercel')
    const { provider, ...config } = options
    this.#provider = provider
    this.#config = config
  }

  /** A new `modelId` only changes the name in logs and traces: the provider was made for one model. */
  updateConfig(modelConfig: VercelModelConfig): void {
    is.checkOptions(OWNER, modelConfig, configRules)
    this.#config = { ...this.#config, ...modelConfig }
  }

  /** Leaves out `headers`, which may hold a key. */
  getConfig(): VercelModelConfig {
    const { headers: _, modelId = this.#provider.modelId, ...config } = this.#config
    const contextWindowLimit = config.contextWindowLimit ?? knownContextLimit(modelId)
    return { modelId, ...config, ...(contextWindowLimit && { contextWindowLimit }) }
  }

  /** @internal */
  override _statedWindow(): number | undefined {
    return this.#config.contextWindowLimit
  }

  async *stream(messages: Message[], options: StreamOptions = {}): AsyncIterable<ModelStreamEvent> {
    yield* new VercelAttempt(this.#provider, this.#config, messages, options).events()
  }
}
