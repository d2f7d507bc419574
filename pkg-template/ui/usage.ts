import * as is from '../base/options.js'
import type { Usage } from '../content/usage.js'
import { rust } from '../runtime/wasm.js'
import type { ChatUsage, Prices } from './types.js'

export function pricesRule(): is.Rule {
  const price = is.nonNegative
  return is.recordOf(
    is.shape({ input: price, output: price, cacheRead: price, cacheWrite: price }, ['input', 'output']),
  )
}

export function sumUsage(usages: Iterable<Usage | undefined>): Usage {
  const total: Record<string, number> = { inputTokens: 0, outputTokens: 0, totalTokens: 0 }
  for (const usage of usages) {
    for (const [key, tokens] of Object.entries(usage ?? {})) {
      if (typeof tokens === 'number') total[key] = (total[key] ?? 0) + tokens
    }
  }
  return total as unknown as Usage
}

/** A cost that left out a model would pass for the whole, so there is none unless every model has a price. */
export function priced(spent: [model: string, Usage][], prices: Prices | undefined): ChatUsage {
  const usage = sumUsage(spent.map(([, each]) => each))
  if (!prices || !spent.every(([model]) => Object.hasOwn(prices, model))) return usage
  const costs = spent.map(([model, each]) => costOf(each, prices[model] as Prices[string]))
  return { ...usage, cost: costs.reduce((sum, cost) => sum + cost, 0) / 1e6 }
}

function costOf(usage: Usage, { input, output, cacheRead = input, cacheWrite = input }: Prices[string]): number {
  const { inputTokens, outputTokens, cacheReadInputTokens: read = 0, cacheWriteInputTokens: written = 0 } = usage
  // Some providers count cached tokens among the input's, and some beside them.
  const uncached =
    read + written ? rust().contextAfter(JSON.stringify(usage)) - outputTokens - read - written : inputTokens
  return uncached * input + outputTokens * output + read * cacheRead + written * cacheWrite
}
