/** How far a model in the page is from being ready. */
export interface ModelProgress {
  /** `reconnecting` is a download that was cut off and will go on. `starting` is the engine reading the model. */
  readonly stage: 'downloading' | 'reconnecting' | 'starting'
  /** From 0 to 1, if it is known. */
  readonly fraction?: number | undefined
  readonly loadedBytes?: number | undefined
  readonly totalBytes?: number | undefined
}

/** It is given `undefined` when the wait is over, however it ended. */
export type ProgressListener = (progress: ModelProgress | undefined) => void

/** By a run's cancel signal, which reaches a model through any router, middleware or wrapper. */
const listeners = /* @__PURE__ */ new WeakMap<AbortSignal, Set<ProgressListener>>()

/** @internal Hears what a run's model reports. Gives a function that ends that. */
export function watchProgress(signal: AbortSignal, listener: ProgressListener): () => void {
  const watching = listeners.get(signal) ?? new Set()
  listeners.set(signal, watching.add(listener))
  return () => void watching.delete(listener)
}

/** @internal */
export function reportProgress(signal: AbortSignal, progress: ModelProgress | undefined): void {
  for (const listener of listeners.get(signal) ?? []) listener(progress)
}
