import * as is from '../../base/options.js'
import type { Message } from '../../content/message.js'
import type { StreamOptions } from '../../models/model.js'
import type { ModelStreamEvent } from '../../models/stream-events.js'
import { LocalModel, type LocalModelConfig, type LocalModelOptions, localRules } from '../model.js'
import { type BuiltInAvailability, OWNER, promptApi, type SessionOptions } from './api.js'
import { BuiltInEngine } from './engine.js'

export type BuiltInModelConfig = Omit<
  LocalModelConfig,
  'maxTokens' | 'temperature' | 'topP' | 'strictTools' | 'structuredOutput'
>

export interface BuiltInModelOptions extends BuiltInModelConfig, LocalModelOptions {
  /** The languages that the model has to read and write, such as `['en', 'ja']`. */
  languages?: string[]
  /** The Prompt API's stand-in for a temperature, from `most-predictable` to `most-creative`. */
  samplingMode?: string
}

const rules = /* @__PURE__ */ (() => {
  const sampling = is.refused('the Prompt API does not take it. Pass "samplingMode"')
  const constrained = is.refused('tool calls and structured output are always held to their schemas')
  return {
    ...localRules,
    maxTokens: is.refused('the browser sets the limit of a reply'),
    temperature: sampling,
    topP: sampling,
    strictTools: constrained,
    structuredOutput: constrained,
  }
})()

/** The model that comes with the browser, through Chrome's Prompt API. Where there is none, each call fails at once. */
export class BuiltInModel extends LocalModel<BuiltInModelConfig> {
  readonly #session: SessionOptions
  #engine: BuiltInEngine | undefined

  constructor(options: BuiltInModelOptions = {}) {
    is.checkOptions(OWNER, options, {
      ...rules,
      languages: is.listOf(is.text),
      samplingMode: is.text,
      onProgress: is.function,
    })
    const { languages, samplingMode, onProgress, modelId = 'built-in', ...config } = options
    const expected = languages && [{ type: 'text' as const, languages: [...languages] }]
    const session = {
      ...(expected && { expectedInputs: expected, expectedOutputs: expected }),
      ...(samplingMode && { samplingMode }),
    }
    super({
      owner: OWNER,
      rules,
      config: { modelId, ...config },
      onProgress,
      start: async (signal, report) => (this.#engine = await BuiltInEngine.start(session, signal, report)),
    })
    this.#session = session
  }

  /** Whether this browser can run the model, and whether it has to download it first. */
  async availability(): Promise<BuiltInAvailability> {
    return promptApi()?.availability(this.#session) ?? 'unavailable'
  }

  override async *stream(messages: Message[], options?: StreamOptions): AsyncIterable<ModelStreamEvent> {
    // The browser may have removed its model, and only a new start shows the download.
    const engine = this.#engine
    if (engine && (await this.availability()) !== 'available') engine.isBroken = true
    yield* super.stream(messages, options)
  }
}
