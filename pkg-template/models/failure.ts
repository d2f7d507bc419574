// Turns the failures that Rust classifies into errors.

import { rust } from '../runtime/wasm.js'
import type * as wasm from '../wasm/belay.js'
import { ERROR_CLASSES, ModelError, ModelNetworkError, type ModelNetworkErrorKind } from './errors.js'
import { redact } from './redact.js'

export function newError(fields: wasm.FailureFields, cause?: unknown): ModelError {
  // A user's `fetch` or key function may throw an error that says for itself what it is.
  if (cause instanceof ModelError) return cause
  const { class: name, message, repair, suspects, probeHeaders, responseHeaders: headers } = fields
  const options = { ...fields, cause, responseHeaders: headers && Object.fromEntries(headers) }
  const error =
    name in ERROR_CLASSES
      ? new ERROR_CLASSES[name as keyof typeof ERROR_CLASSES](message, options)
      : new ModelNetworkError(message, { ...options, kind: name as ModelNetworkErrorKind })
  Object.assign(error.retryHints, { repair, suspects, probeHeaders })
  return error
}

export function addSentence(message: string, sentence: string): string {
  return `${message.replace(/(?<![.!?])$/, '.')} ${sentence}`
}

/** Classifies what a model written in JavaScript threw. */
export function toModelError(thrown: unknown, isMidReply: boolean, signal?: AbortSignal): ModelError {
  const wasAborted = signal?.aborted === true
  const fields = rust().classifyThrown(thrown, isMidReply, wasAborted)
  const error = newError(!wasAborted && rust().saysOverflow(thrown) ? { ...fields, class: 'overflow' } : fields, thrown)
  // Its keys are unknown, but one that follows a label such as "Bearer" is still found.
  return redact(error, {})
}

/** Calls an export that throws failure fields. */
export function checked<T>(call: () => T): T {
  try {
    return call()
  } catch (thrown) {
    throw thrown instanceof Error ? thrown : newError(thrown as wasm.FailureFields)
  }
}
