/** The tokens that a provider counted. */
export interface Usage {
  inputTokens: number
  outputTokens: number
  totalTokens: number
  /** Present only if the provider reports it. */
  cacheReadInputTokens?: number
  /** Present only if the provider reports it. */
  cacheWriteInputTokens?: number
  /** The output tokens that went on reasoning. Present only if the provider reports some. */
  reasoningTokens?: number
}

/** The time that a provider measured. */
export interface Metrics {
  latencyMs: number
  timeToFirstByteMs?: number
}
