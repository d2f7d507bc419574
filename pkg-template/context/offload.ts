import * as is from '../base/options.js'
import { Model } from '../models/model.js'
import { ContextManager } from './manager.js'
import { dropping, type Method, summarizing, truncating } from './methods.js'
import { OffloadStrategy } from './strategy.js'
import type {
  ContextManagerConfig,
  OffloadConditions,
  OffloadStrategyBuilder,
  OffloadTarget,
  SummarizeConfig,
  TruncateConfig,
} from './types.js'

/** Makes strategies for a context manager: `Offload.truncate('toolResults').when({ threshold: 2000 })`. */
export const Offload = {
  /** Leaves only a marker. */
  drop(target: OffloadTarget): OffloadStrategyBuilder {
    return builder(dropping(), target)
  },

  /** Leaves a block's start, its end, or both. */
  truncate(target: OffloadTarget, config: TruncateConfig = {}): OffloadStrategyBuilder {
    const preview = is.oneOf('head', 'tail', 'headTail')
    is.checkOptions('Offload.truncate', config, { previewTokens: is.count, preview })
    return builder(truncating(config), target)
  },

  /** Leaves a summary that a model has written. */
  summarize(target: OffloadTarget, config: SummarizeConfig = {}): OffloadStrategyBuilder {
    is.checkOptions('Offload.summarize', config, { model: is.instanceOf(Model, 'a Model'), systemPrompt: is.string })
    return builder(summarizing(config), target)
  },
}

function builder(method: Method, target: OffloadTarget): OffloadStrategyBuilder {
  const newManager = (config: ContextManagerConfig) => new ContextManager(config)
  const when = (conditions?: OffloadConditions) =>
    Object.assign(new OffloadStrategy(method, target, conditions), { newManager })
  return Object.assign(when(), { when })
}
