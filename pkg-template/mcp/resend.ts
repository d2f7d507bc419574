// The wait before a harmless request is sent again. Rust's retry policy says whether there is one, and how long it is.
import { unlessAborted } from '../base/abort.js'
import { rust } from '../runtime/wasm.js'
import type { McpFault } from './fault.js'

/** Enough for a blip, and a wrong URL is still named in seconds. */
const POLICY = { maxAttempts: 3 }

/** Each fault in the policy's terms. */
const CLASSES: Partial<Record<McpFault, 'server' | 'throttled'>> = {
  unreachable: 'server',
  closed: 'server',
  sessionEnded: 'server',
  serverFailed: 'server',
  throttled: 'throttled',
}

/** False, at once, if the request is not to be sent again. */
export async function waitToResend(fault: McpFault, attempt: number, signal: AbortSignal): Promise<boolean> {
  const kind = CLASSES[fault] ?? 'other'
  const unknown = { retryAfterMs: undefined, url: undefined, callStartedAt: undefined, budget: undefined }
  const failed = { ...unknown, attempt, class: kind, isRetryable: rust().isRetryableClass(kind) } as const
  const { waitMs } = rust().decideRetry(POLICY, { ...failed, modelHasAnswered: false })
  if (waitMs === undefined) return false
  let timer: ReturnType<typeof setTimeout> | undefined
  const wait = new Promise((resolve) => (timer = setTimeout(resolve, waitMs)))
  await unlessAborted(wait, signal).finally(() => clearTimeout(timer))
  return true
}
