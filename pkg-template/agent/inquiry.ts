import { ModelNetworkError } from '../models/errors.js'
import { addSentence, leadsOf } from '../models/failure.js'
import type { Model } from '../models/model.js'
import { NativeModel } from '../models/native.js'
import { modelsThatAnswered } from '../retry/plan.js'
import type * as wasm from '../wasm/belay.js'

export function inquiryInto(error: unknown, model: Model): wasm.Inquiry | undefined {
  if (!(error instanceof ModelNetworkError) || error.kind === 'blocked') return undefined
  const leads = leadsOf(error)
  return {
    kind: error.kind,
    url: error.url,
    probeHeaders: leads.probeHeaders,
    modelHasAnswered: modelsThatAnswered.has(model),
    isUnsent: model instanceof NativeModel && error.url === undefined,
    report(diagnosis, advice) {
      // A later report replaces an earlier one.
      leads.bareMessage ??= error.message
      const message = addSentence(leads.bareMessage, advice)
      const stack = error.stack?.replace(error.message, () => message)
      Reflect.deleteProperty(error, 'diagnosis')
      Object.assign(error, { message, stack }, diagnosis && { diagnosis }, diagnosis === 'csp' && { kind: 'blocked' })
    },
  }
}
