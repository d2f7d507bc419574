import type { Message } from '../content/message.js'
import { rust } from '../runtime/wasm.js'

/** What is known of a failed model call. The names are those of the AI SDK's `APICallError`. None of it holds a key. */
export interface ModelErrorOptions {
  /** The original error. */
  cause?: unknown
  /** Overrules what the error's class says. */
  isRetryable?: boolean | undefined
  statusCode?: number | undefined
  /** The provider's own name for the error, such as `ThrottlingException`. */
  code?: string | undefined
  requestId?: string | undefined
  /** How long the server asked us to wait. */
  retryAfterMs?: number | undefined
  /** Without its query. */
  url?: string | undefined
  /** The text that was sent, with media shortened. Above 64 KiB, its start and its end. */
  requestBody?: string | undefined
  /** At most 64 KiB of it. */
  responseBody?: string | undefined
  /** Those that CORS lets the page see. */
  responseHeaders?: Record<string, string> | undefined
}

/** The attempts behind an error. */
export interface RetryHistory {
  /** Whether the attempts or the time ran out, or the last error was one that retrying cannot help. */
  reason: 'maxRetriesExceeded' | 'errorNotRetryable'
  /** Oldest first. The last is the error that was thrown. */
  errors: Error[]
  elapsedMs: number
}

/** @internal What the loop needs to know of an error, and users do not. */
export interface RetryHints {
  /** The repair that the failed attempt made, which earns its call one more try. */
  repair?: string | undefined
  /** For a refusal that content may have caused: what Rust needs to find that content, as JSON text. */
  suspects?: string | undefined
  /** The names of the request's headers, if its endpoint may be probed. */
  probeHeaders?: string[] | undefined
  /** The tokens that the provider had reported when the attempt failed, as JSON text. */
  usage?: string | undefined
  /** The message before a diagnosis was added to it. */
  bareMessage?: string
}

const DETAILS = [
  'statusCode',
  'code',
  'requestId',
  'retryAfterMs',
  'url',
  'requestBody',
  'responseBody',
  'responseHeaders',
] as const

/** A model call failed. This class itself is a refusal that no subclass describes, and is not retried. */
export class ModelError extends Error {
  override name = 'ModelError'
  declare readonly statusCode?: number
  declare readonly code?: string
  declare readonly requestId?: string
  declare readonly retryAfterMs?: number
  declare readonly url?: string
  declare readonly requestBody?: string
  declare readonly responseBody?: string
  declare readonly responseHeaders?: Record<string, string>
  /** Set when the error ends two or more attempts. */
  declare readonly retryHistory?: RetryHistory
  readonly #isRetryable: boolean | undefined
  readonly #retryHints: RetryHints = {}

  constructor(message: string, options: ModelErrorOptions = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause })
    this.#isRetryable = options.isRetryable
    for (const key of DETAILS) if (options[key] !== undefined) Object.assign(this, { [key]: options[key] })
  }

  /** Whether the same request may succeed later. */
  get isRetryable(): boolean {
    return this.#isRetryable ?? rust().isRetryableClass(classOf(this))
  }

  /** @internal */
  get retryHints(): RetryHints {
    return this.#retryHints
  }
}

/**
 * - `connect`: `fetch` failed.
 * - `dropped`: reading the reply failed.
 * - `truncated`: the reply ended before the protocol's last event, or was damaged.
 * - `stalled`: nothing arrived for `stallTimeoutMs`, or by default for 45 s in mid-text.
 * - `blocked`: the page's Content Security Policy forbids the request. Only this kind is not retried.
 */
export type ModelNetworkErrorKind = 'connect' | 'dropped' | 'truncated' | 'stalled' | 'blocked'

/**
 * What a page could find out about a failure.
 * - `cors`: a server answers, but the page may not read its replies.
 * - `header-blocked`: the server's CORS rules refuse one of the request's headers.
 * - `reply-hidden`: the server answers probes, but hid this reply. Commonly a rejected key.
 * - `unreachable`: nothing answers.
 * - `offline`: the browser says that it is.
 * - `csp`: the page's Content Security Policy blocked the request.
 */
export type Diagnosis = 'cors' | 'header-blocked' | 'reply-hidden' | 'unreachable' | 'offline' | 'csp'

/** The request or its reply did not get through. */
export class ModelNetworkError extends ModelError {
  override name = 'ModelNetworkError'
  readonly kind: ModelNetworkErrorKind
  /** Set by the agent when it found out more. The message then says what to do. */
  declare readonly diagnosis?: Diagnosis

  constructor(message: string, options?: ModelErrorOptions & { kind?: ModelNetworkErrorKind }) {
    super(message, options)
    this.kind = options?.kind ?? 'connect'
  }
}

/** A rate limit or an overloaded model. Retried. */
export class ModelThrottledError extends ModelError {
  override name = 'ModelThrottledError'
}

/** The provider failed: 408, 409, 5xx, or the same inside a stream. Retried. */
export class ModelServerError extends ModelError {
  override name = 'ModelServerError'
}

/** The key or credentials were refused. */
export class ModelAuthError extends ModelError {
  override name = 'ModelAuthError'
}

/** The account has no credit or quota left, which waiting a little does not change. */
export class ModelQuotaError extends ModelError {
  override name = 'ModelQuotaError'
}

/** The input is too long for the model. Retried if the conversation manager can shrink it. */
export class ContextWindowOverflowError extends ModelError {
  override name = 'ContextWindowOverflowError'
}

/** The model ran out of output tokens. What it wrote is not added to the history. */
export class MaxTokensError extends ModelError {
  override name = 'MaxTokensError'
  readonly partialMessage: Message

  constructor(message: string, partialMessage: Message) {
    super(message)
    this.partialMessage = partialMessage
  }
}

/** @internal The classes under the names that Rust knows them by. A network error goes by its kind. */
export const ERROR_CLASSES = {
  throttled: ModelThrottledError,
  server: ModelServerError,
  overflow: ContextWindowOverflowError,
  auth: ModelAuthError,
  quota: ModelQuotaError,
  other: ModelError,
}

/** @internal */
export function classOf(error: unknown): ErrorClass {
  if (error instanceof ModelNetworkError) return error.kind
  const names = Object.keys(ERROR_CLASSES) as (keyof typeof ERROR_CLASSES)[]
  return names.find((name) => error instanceof ERROR_CLASSES[name]) ?? 'other'
}

/** @internal */
export type ErrorClass = keyof typeof ERROR_CLASSES | ModelNetworkErrorKind
