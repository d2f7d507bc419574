/** The context window of a model that Belay knows, in tokens. */
export function knownContextLimit(modelId: string): number | undefined {
  return /claude/.test(modelId) ? 200_000 : undefined
}
