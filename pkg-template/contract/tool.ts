import { Unproxied } from '../base/unproxied.js'
import { TextBlock } from '../content/blocks.js'
import type { JSONValue } from '../content/json.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InterruptParams } from '../state/interrupt.js'
import type { RunScope } from '../state/scope.js'
import type { InvocationState, LocalAgent } from './agent.js'

/** One call of a tool. */
export interface ToolUse {
  name: string
  toolUseId: string
  input: JSONValue
}

/** What a running tool can reach. */
export interface ToolContext {
  toolUse: ToolUse
  agent: LocalAgent
  invocationState: InvocationState
  /** Aborts when the invocation is cancelled. The agent waits for the tool, so pass this to anything slow. */
  cancelSignal: AbortSignal
  /** @internal Absent from a context that was made by hand. */
  runScope?: RunScope
  /** Pauses the run by throwing. When it is resumed the tool starts again, and this returns the answer. */
  interrupt<T = JSONValue>(params: InterruptParams): T
}

export interface ToolStreamEventData {
  type: 'toolStreamEvent'
  data?: unknown
}

/** A running tool's report of progress. It reaches the page, and not the model. */
export class ToolStreamEvent implements ToolStreamEventData {
  readonly type = 'toolStreamEvent'
  declare readonly data?: unknown

  constructor(eventData: { data?: unknown }) {
    if (eventData.data !== undefined) this.data = eventData.data
  }
}

export type ToolStreamGenerator = AsyncGenerator<ToolStreamEvent, ToolResultBlock, undefined>

/** Something that a model can call. `tool()` makes one from a function; subclass this for full control. */
export abstract class Tool extends Unproxied {
  abstract name: string
  abstract description: string
  abstract toolSpec: ToolSpec
  /** Says that running a call twice does no harm, so that a durable run may repeat one that a reload cut off. */
  declare readonly idempotent?: boolean

  /** @internal Whether it stores its own steps in a durable run, and carries on from them. */
  declare readonly resumable?: boolean

  /** @internal Whether the calls of a turn run one after another if one of them is its own. */
  declare readonly sequential?: boolean

  /** @internal Whether its result is the answer to the user. */
  declare readonly delegates?: boolean

  /** @internal The option `needsApproval`. A user's subclass may have a field of that name, with a hook of its own. */
  declare readonly asksFirst?: true | ((input: never) => unknown)

  /** @internal Gives the input as the callback would get it, or rejects. Absent if the tool checks nothing. */
  parseInput?(input: unknown): Promise<unknown>

  /** @internal Shows it each agent that is made with it, before the first invocation. */
  observeAgent?(agent: LocalAgent): void

  /** @internal Whether a registry may drop this tool for `other`, which has its name. */
  givesWayTo?(other: Tool): boolean

  /** Runs one call: yields progress, and returns the result. */
  abstract stream(toolContext: ToolContext): ToolStreamGenerator
}

/** A tool that your own code can call like a function. */
export interface InvokableTool<TInput, TReturn> extends Tool {
  /** Resolves to what the callback returns, and rejects with what it throws. The callback's `context` is the one given here. */
  invoke(input: TInput, context?: ToolContext): Promise<TReturn>
}

/** @internal */
export function errorResult(toolUseId: string, text: string, error?: Error): ToolResultBlock {
  return new ToolResultBlock({ toolUseId, status: 'error', content: [new TextBlock(text)], ...(error && { error }) })
}
