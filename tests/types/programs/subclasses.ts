import {
  type AfterToolCallEvent,
  Agent,
  type BeforeToolCallEvent,
  ConversationManager,
  type ConversationManagerReduceOptions,
  InterventionActions,
  InterventionHandler,
  Model,
  type ModelStreamEvent,
} from 'belay-agents'

class Guard extends InterventionHandler {
  readonly name = 'guard'
  override readonly onError = 'deny'
  override async beforeToolCall({ toolUse }: BeforeToolCallEvent) {
    return toolUse.name === 'erase' ? InterventionActions.deny('Too risky') : InterventionActions.proceed()
  }
}

export class LateGuard extends InterventionHandler {
  readonly name = 'late'
  // @ts-expect-error a tool that has run cannot be denied
  override afterToolCall(_event: AfterToolCallEvent) {
    return InterventionActions.deny('Too late')
  }
}

class Halving extends ConversationManager {
  readonly name = 'halving'
  reduce({ agent }: ConversationManagerReduceOptions) {
    return agent.messages.splice(0, agent.messages.length / 2).length > 0
  }
}

class Silent extends Model {
  getConfig() {
    return { modelId: 'silent' }
  }
  updateConfig() {}
  async *stream(): AsyncIterable<ModelStreamEvent> {
    yield { type: 'modelMessageStartEvent', role: 'assistant' }
    yield { type: 'modelMessageStopEvent', stopReason: 'endTurn' }
  }
}

new Agent({ model: new Silent(), interventions: [new Guard()], conversationManager: new Halving() })
