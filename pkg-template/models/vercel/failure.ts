// Reads what an AI SDK provider throws or streams as an error, for Rust to classify.

import { isObject } from '../../base/options.js'
import type { WrittenHistory } from '../../content/written-history.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { vercelPart } from '../../wasm/parts/vercel.js'
import { ModelAuthError, ModelError, ModelNetworkError } from '../errors.js'
import { newError, toModelError } from '../failure.js'
import { cutShort } from './parts.js'

/** The attempt that failed. */
export interface FailureContext {
  /** As JSON text, with the URL and headers, which may hold a key. */
  settings: string
  history: WrittenHistory
  isMidReply: boolean
  remember(state: string): void
}

/** How the Bedrock provider words a frame that is cut or damaged. It gives these errors no name. */
const BAD_FRAME = /event-stream frame|checksum|reported message length/i

/** How Node and Firefox, WebKit and Chromium refuse a header's value. */
const BAD_HEADER = /invalid header value|has invalid value|'Headers': Invalid value/

export function classify(thrown: unknown, context: FailureContext): ModelError {
  if (thrown instanceof ModelError) return thrown
  if (thrown instanceof TypeError && BAD_HEADER.test(thrown.message)) {
    // With no cause, since that quotes the value.
    return new ModelError('The key, or another header, holds a line break or a character that HTTP does not allow.')
  }
  return read(thrown, context)
}

function read(thrown: unknown, context: FailureContext): ModelError {
  const fields = rust().classifyThrown(thrown, context.isMidReply, false)
  if (!isObject(thrown)) return newError(fields, thrown)
  if (fields.class !== 'other') {
    // The AI SDK's own words, "Failed to process successful response", do not say what happened.
    const reason = thrown.name === 'AI_APICallError' && thrown.cause instanceof Error ? thrown.cause.message : ''
    const message = fields.message.includes(reason) ? fields.message : `${fields.message}: ${reason}`
    return newError({ ...fields, message }, thrown)
  }
  const { name, statusCode, isRetryable, responseHeaders: headers, responseBody } = thrown
  // For an error at the start of a stream, a provider makes up a status, and 500 where it does not know the code.
  const isMadeUp =
    statusCode === 500 &&
    (context.isMidReply || (isObject(headers) && /event-stream/.test(String(headers['content-type']))))
  const status = typeof statusCode === 'number' && statusCode >= 300 && !isMadeUp ? statusCode : undefined

  // A provider passes on an error in the stream as a plain object.
  if (status || isMadeUp || !(thrown instanceof Error)) {
    const report = thrown instanceof Error ? { message: thrown.message } : { ...thrown, __type: thrown.type }
    const refusal = JSON.stringify({ status, headers, body: responseBody ?? JSON.stringify(report) } satisfies Record<
      wasm.RefusalKey,
      unknown
    >)
    return newError(
      rust(vercelPart).classifyForeignRefusal(context, context.settings, context.history, refusal),
      thrown,
    )
  }
  if (name === 'AI_APICallError' && isRetryable && !isAbort(thrown.cause)) {
    return new ModelNetworkError(fields.message, { kind: context.isMidReply ? 'dropped' : 'connect', cause: thrown })
  }
  if (name === 'AI_LoadAPIKeyError') return new ModelAuthError(fields.message, { cause: thrown })
  const isDamaged =
    name === 'AI_JSONParseError' || name === 'AI_EmptyResponseBodyError' || BAD_FRAME.test(fields.message)
  return isDamaged ? cutShort(thrown) : toModelError(thrown, context.isMidReply)
}

function isAbort(cause: unknown): boolean {
  return isObject(cause) && (cause.name === 'AbortError' || cause.name === 'TimeoutError')
}
