// Turns the failures that Rust classifies into errors.
import {
  ERROR_CLASSES,
  ModelError,
  type ModelErrorOptions,
  ModelNetworkError,
  type ModelNetworkErrorKind,
} from '../errors.js'
import { rust } from '../runtime/wasm.js'

export interface FailureFields extends Omit<ModelErrorOptions, 'responseHeaders'> {
  class: keyof typeof ERROR_CLASSES | ModelNetworkErrorKind
  message: string
  responseHeaders?: [string, string][]
  repair?: string
}

/** The repair that a failed attempt made, which earns its call one more try. */
export const repairs = /* @__PURE__ */ new WeakMap<object, string>()

export function newError(fields: FailureFields, cause?: unknown): ModelError {
  // A user's `fetch` or key function may throw an error that says for itself what it is.
  if (cause instanceof ModelError) return cause
  const { class: name, message, repair, responseHeaders: headers } = fields
  const options = { ...fields, cause, responseHeaders: headers && Object.fromEntries(headers) }
  const error =
    name in ERROR_CLASSES
      ? new ERROR_CLASSES[name as keyof typeof ERROR_CLASSES](message, options)
      : new ModelNetworkError(message, { ...options, kind: name as ModelNetworkErrorKind })
  if (repair) repairs.set(error, repair)
  return error
}

/** Classifies what a model written in JavaScript threw. */
export function toModelError(thrown: unknown, isMidReply: boolean, signal?: AbortSignal): ModelError {
  return newError(rust().classifyThrown(thrown, isMidReply, signal?.aborted === true), thrown)
}

/** Calls an export that throws failure fields. */
export function checked<T>(call: () => T): T {
  try {
    return call()
  } catch (thrown) {
    throw thrown instanceof Error ? thrown : newError(thrown as FailureFields)
  }
}
