import { ModelNetworkError } from '../models/errors.js'
import { addSentence } from '../models/failure.js'
import type { Model } from '../models/model.js'
import { NativeModel } from '../models/native.js'
import type * as wasm from '../wasm/belay.js'

export function diagnosisRequest(error: unknown, model: Model): wasm.DiagnosisRequest | undefined {
  if (!(error instanceof ModelNetworkError) || error.kind === 'blocked') return undefined
  const hints = error.retryHints
  return {
    kind: error.kind,
    url: error.url,
    probeHeaders: hints.probeHeaders,
    modelHasAnswered: model._hasAnswered ?? false,
    isUnsent: model instanceof NativeModel && error.url === undefined,
    report(diagnosis, advice) {
      // A later report replaces an earlier one.
      hints.bareMessage ??= error.message
      const message = addSentence(hints.bareMessage, advice)
      const stack = error.stack?.replace(error.message, () => message)
      Reflect.deleteProperty(error, 'diagnosis')
      Object.assign(error, { message, stack }, diagnosis && { diagnosis }, diagnosis === 'csp' && { kind: 'blocked' })
    },
  }
}
