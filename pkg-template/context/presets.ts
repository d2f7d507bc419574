import { dropping, summarizing, truncating } from './methods.js'
import { OffloadStrategy } from './strategy.js'
import type { ContextStrategy } from './types.js'

const previews = (threshold: number, previewTokens: number) =>
  new OffloadStrategy(truncating({ previewTokens }), 'toolResults', { threshold })

const summaries = (utilization: number, preserveRecent: number) =>
  new OffloadStrategy(summarizing({}), '*', { utilization, preserveRecent })

export const MODES = {
  auto: (): ContextStrategy[] => [previews(1500, 750), summaries(0.85, 4)],
  agentic: (): ContextStrategy[] => [previews(8000, 750), summaries(1, 4)],
}

export const PRESETS = {
  proactiveSummarization: (): ContextStrategy => summaries(0.7, 0.7),
  largeToolOffloading: (): ContextStrategy => previews(2500, 1000),
  overflowProtection: (): ContextStrategy =>
    new OffloadStrategy(truncating({}), '*', { utilization: 1, preserveRecent: 4 }),
  staleToolCleanup: (): ContextStrategy => new OffloadStrategy(dropping(), 'toolResults', { preserveRecent: 5 }),
}
