import type { ModelNetworkError } from '../models/errors.js'
import { headersAsText } from './keys.js'
import type { StepTree } from './step-tree.js'
import { asText } from './text.js'
import type { Step } from './types.js'

const NETWORK_FAILURES = {
  connect: 'no response',
  dropped: 'connection dropped',
  truncated: 'cut short',
  stalled: 'stalled',
  blocked: 'blocked',
}

/** A cause can be its own. */
const MOST_CAUSES = 5

type AnyError = Error & Partial<Omit<ModelNetworkError, keyof Error>>

export function summaryOf({ kind, statusCode = 0, name }: AnyError): string {
  return (kind && NETWORK_FAILURES[kind]) || (statusCode >= 400 ? `HTTP ${statusCode}` : String(name))
}

export function recordError(tree: StepTree, step: Step, error: AnyError): void {
  const { name, diagnosis, code, requestId, statusCode: status, responseBody = '', responseHeaders } = error
  tree.state(step, { error: name, diagnosis, code, requestId, status })
  const lines = [error.message]
  for (let { cause } = error; cause instanceof Error && lines.length <= MOST_CAUSES; { cause } = cause) {
    lines.push(`Caused by ${cause.name}: ${cause.message}`)
  }
  tree.write(step, 'error', lines.join('\n'))
  tree.write(step, 'responseHeaders', headersAsText(Object.entries(responseHeaders ?? {})))
  tree.write(step, 'responseBody', asText(responseBody))
}
