import { definedFields, type JSONValue } from '../content/json.js'

export type InterruptSource = 'tool' | 'hook' | 'middleware' | 'multiagent-hook'

export interface InterruptParams {
  /** Tells this interrupt from others of the same call. */
  name: string
  /** What the person needs to know to answer. */
  reason?: JSONValue
  /** Answers at once, without pausing. */
  response?: JSONValue
}

export interface InterruptData extends InterruptParams {
  id: string
  source?: InterruptSource
  /** @internal */
  belay?: InterruptExtras
}

/** @internal `via` names the tools that lead to a child's call, outermost first. */
export interface AskedCall {
  name: string
  input: JSONValue
  via?: string[]
}

/** @internal What Strands has no place for. */
export interface InterruptExtras {
  /** Absent if it is the held reply's call, unchanged. */
  call?: AskedCall
  answer?: Pick<InterruptResponse, 'input' | 'reason'>
}

/** A question that a run has paused on. Answer it by its `id`. */
export class Interrupt {
  readonly id: string
  readonly name: string
  declare readonly reason?: JSONValue
  declare response?: JSONValue
  declare readonly source: InterruptSource
  /** The tool that it asks about, which for a child agent's call is the child's. Absent if it is not about one call. */
  declare readonly toolName?: string
  /** A copy of that call's input, as hooks left it. Like `toolName`, it is not in the interrupt's JSON. */
  declare readonly input?: JSONValue
  /** @internal */
  declare belay?: InterruptExtras

  constructor(data: InterruptData) {
    this.id = data.id
    this.name = data.name
    Object.assign(this, definedFields(data, 'reason', 'response', 'belay'), { source: data.source ?? 'hook' })
  }

  static fromJSON(data: InterruptData): Interrupt {
    return new Interrupt(data)
  }

  toJSON(): InterruptData & { source: InterruptSource } {
    return { ...(this as Interrupt) }
  }
}

/** What `interrupt()` throws to pause the run. Let it through your `catch` blocks. */
export class InterruptError extends Error {
  override name = 'InterruptError'
  readonly interrupts: Interrupt[]

  constructor(interrupts: Interrupt[]) {
    super(`Interrupt raised: ${interrupts.map(({ name }) => name).join(', ')}`)
    this.interrupts = interrupts
  }
}

export interface InterruptResponse {
  interruptId: string
  response: JSONValue
  /** Replaces the call's input. The tool's schema checks it before any answer is taken. */
  input?: JSONValue | undefined
  /** Told to the model with the call's result. */
  reason?: string | undefined
}

export interface InterruptResponseContentData {
  interruptResponse: InterruptResponse
}

/** The answer to an interrupt. Invoke the agent with a list of these to carry on. */
export class InterruptResponseContent implements InterruptResponseContentData {
  readonly type = 'interruptResponseContent'
  readonly interruptResponse: InterruptResponse

  constructor(data: InterruptResponse) {
    this.interruptResponse = data
  }

  static fromJSON(data: InterruptResponseContentData): InterruptResponseContent {
    return new InterruptResponseContent(data.interruptResponse)
  }

  toJSON(): InterruptResponseContentData {
    return { interruptResponse: this.interruptResponse }
  }
}
