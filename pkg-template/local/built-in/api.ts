// As much of the Prompt API as is used, and what its errors mean.
import { ContextWindowOverflowError, ModelError, ModelNetworkError } from '../../models/errors.js'

export const OWNER = 'BuiltInModel'

/** Whether the browser has its model, or can get it. */
export type BuiltInAvailability = 'unavailable' | 'downloadable' | 'downloading' | 'available'

export interface Prompt {
  role: 'system' | 'user' | 'assistant'
  content: string
}

/** What both `availability` and `create` are given. */
export interface SessionOptions {
  expectedInputs?: { type: 'text'; languages: string[] }[]
  expectedOutputs?: { type: 'text'; languages: string[] }[]
  samplingMode?: string
}

interface PromptOptions {
  signal: AbortSignal
  responseConstraint?: object
  omitResponseConstraintInput?: boolean
}

export interface Session extends EventTarget {
  readonly contextUsage: number
  readonly contextWindow: number
  measureContextUsage(input: Prompt[], options: PromptOptions): Promise<number>
  promptStreaming(input: Prompt[], options: PromptOptions): ReadableStream<string>
  destroy(): void
}

export interface PromptApi {
  availability(options: SessionOptions): Promise<BuiltInAvailability>
  create(
    options: SessionOptions & { signal: AbortSignal; initialPrompts?: Prompt[]; monitor?(monitor: EventTarget): void },
  ): Promise<Session>
}

export const promptApi = () => (globalThis as { LanguageModel?: PromptApi }).LanguageModel

export const isNamed = (thrown: unknown, name: string): thrown is Error => (thrown as Error | undefined)?.name === name

/** Chrome has one name for a reply that it cuts off and for an input that does not fit. */
export const isTruncation = (thrown: unknown) =>
  isNamed(thrown, 'QuotaExceededError') && /output limit/.test(thrown.message)

export const overflow = () =>
  new ContextWindowOverflowError(`${OWNER}: the conversation does not fit the model's context window`)

/** Gives the error to throw for what the API has thrown. */
export function explain(cause: unknown): unknown {
  if (isNamed(cause, 'QuotaExceededError')) return overflow()
  if (isNamed(cause, 'NetworkError')) return downloadFailed(cause.message, cause)
  if (!isNamed(cause, 'NotAllowedError')) return cause
  const advice = 'The browser downloads its model only after a click or a key press: call load() from one'
  return new ModelError(`${OWNER}: the browser refused to start its model (${cause.message}). ${advice}`, { cause })
}

export const downloadFailed = (reason: string, cause?: unknown) =>
  new ModelNetworkError(`${OWNER}: the browser could not download its model (${reason})`, { kind: 'connect', cause })
