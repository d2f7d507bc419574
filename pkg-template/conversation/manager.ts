import type { LocalAgent, Plugin } from '../agent/types.js'
import { ContextWindowOverflowError } from '../errors.js'
import { AfterModelCallEvent } from '../hooks/events.js'
import type { Model } from '../models/model.js'
import * as is from '../options.js'

export interface ConversationManagerOptions {
  /** Not supported: a history is reduced when the model refuses it, and not before. */
  proactiveCompression?: false
}

export interface ConversationManagerReduceOptions {
  /** Change `agent.messages` in place. */
  agent: LocalAgent
  model: Model
  /** The model's refusal, if that is why the history has to shrink. */
  error?: ContextWindowOverflowError
}

/** For this many attempts a manager is taken at its word, since it may have shrunk something other than the history. */
const ATTEMPTS_ON_TRUST = 3

/** @internal */
export function proactiveCompressionRule(value: unknown): is.Rule {
  return value === false ? is.boolean : is.refused('leave it out, and the history is reduced when the model refuses it')
}

/** Keeps a history small enough for the model. Subclass it and implement `reduce`. */
export abstract class ConversationManager implements Plugin {
  abstract readonly name: string

  constructor(options?: ConversationManagerOptions) {
    // Other keys are a subclass's own.
    const proactiveCompression = options?.proactiveCompression
    const rules = { proactiveCompression: proactiveCompressionRule(proactiveCompression) }
    is.checkOptions('ConversationManager', { proactiveCompression }, rules)
  }

  /** Makes the history smaller, and says whether it did. If so the model is called again; if not the error is thrown. */
  abstract reduce(options: ConversationManagerReduceOptions): boolean | Promise<boolean>

  /** Sets up recovery from overflow. An override must call `super.initAgent(agent)`. */
  initAgent(agent: LocalAgent): void {
    let lastSize = Number.POSITIVE_INFINITY
    agent.addHook(AfterModelCallEvent, async (event) => {
      const { error, model, attemptCount } = event
      if (attemptCount === 1) lastSize = Number.POSITIVE_INFINITY
      if (!(error instanceof ContextWindowOverflowError) || !(await this.reduce({ agent, model, error }))) return
      // Asking for progress ends the recovery even if `reduce` is wrong, or a hook adds back what it removed.
      const size = JSON.stringify(agent.messages).length
      if (size < lastSize || attemptCount <= ATTEMPTS_ON_TRUST) event.retry = true
      lastSize = size
    })
  }
}

/** Leaves the history alone, so that an overflow is thrown. */
export class NullConversationManager extends ConversationManager {
  readonly name = 'strands:null-conversation-manager'

  reduce(_options: ConversationManagerReduceOptions): boolean {
    return false
  }
}
