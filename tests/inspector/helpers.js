import { Model, tool } from 'belay-agents'

export const toolOf = (name, callback) => tool({ name, description: name, callback })
export const everyStep = (step) => [step, ...step.steps.flatMap(everyStep)]

/** Says these pieces, and asks for so many calls of `big` first. */
export class PlainModel extends Model {
  constructor(pieces, calls = 0) {
    super()
    Object.assign(this, { pieces, calls })
  }
  getConfig() {
    return {}
  }
  async *stream() {
    const count = this.calls
    this.calls = 0
    yield { type: 'modelMessageStartEvent', role: 'assistant' }
    for (const text of this.pieces) yield { type: 'modelContentBlockDeltaEvent', delta: { type: 'textDelta', text } }
    yield { type: 'modelContentBlockStopEvent' }
    for (let n = 0; n < count; n++) {
      yield { type: 'modelContentBlockStartEvent', start: { type: 'toolUseStart', name: 'big', toolUseId: `t${n}` } }
      yield { type: 'modelContentBlockStopEvent' }
    }
    yield { type: 'modelMessageStopEvent', stopReason: count ? 'toolUse' : 'endTurn' }
  }
}
