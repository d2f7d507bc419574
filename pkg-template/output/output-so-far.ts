import type { AgentStreamEvent } from '../contract/events.js'
import type { OutputTool } from '../tools/output-tool.js'
import { type ArrivingCall, ArrivingCalls, unwrap } from './arriving-calls.js'

export { isOutputCall } from '../tools/output-tool.js'

/** An agent's structured output as it arrives, and then as its schema has parsed it. */
export class OutputSoFar {
  #calls = new ArrivingCalls()
  #call: ArrivingCall | undefined
  #box: string | undefined
  #parsed: unknown

  get value(): unknown {
    return this.#call ? unwrap(this.#call.input, this.#box) : this.#parsed
  }

  /** Takes each of the agent's own events, and says whether `value` is worth reading again. */
  note(event: AgentStreamEvent): boolean {
    switch (event.type) {
      case 'modelStreamUpdateEvent': {
        const call = this.#calls.note(event.event)
        if (!call?.isOutput) return false
        this.#call = call
        this.#box = (event.agent.toolRegistry.get(call.name) as OutputTool | undefined)?.box
        return call.isWorthReading
      }
      case 'contentBlockEvent':
        return !!this.#call
      case 'afterModelCallEvent':
        return !!event.error && this.clear()
      case 'toolResultEvent':
        return event.result.status === 'error' && event.result.toolUseId === this.#call?.toolUseId && this.clear()
      case 'beforeInvocationEvent':
      case 'beforeModelCallEvent':
      case 'modelRetryEvent':
        return this.clear()
      case 'agentResultEvent':
        this.clear()
        this.#parsed = event.result.structuredOutput
        return true
      default:
        return false
    }
  }

  /** Takes the output back. Call it when an invocation fails, which no event tells of. */
  clear(): true {
    this.#calls = new ArrivingCalls()
    this.#call = this.#parsed = undefined
    return true
  }
}
