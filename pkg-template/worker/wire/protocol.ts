// What a page and its worker ask of each other. Each store has a topic of its own.
import type { JSONSchema, JSONValue } from '../../content/json.js'
import type { CallMarks } from '../../content/marks.js'
import type { ToolResultBlock } from '../../content/tool-result.js'
import type { Tool, ToolContext, ToolStreamEvent } from '../../contract/tool.js'
import type { Patch } from './patch.js'

/** The worker speaks first, since it hears nothing until its script has run. The rest goes through `port`. */
export interface Hello {
  belay: typeof VERSION
  serves: 'Agent' | 'Threads'
  port: MessagePort
  /** A Web Lock that the worker holds for as long as it lives. */
  lock: string | undefined
}

/** A cache can pair a new page with an old worker. */
export const VERSION = 1

/** The topic of what the worker serves. That of a thread is its id, which is never empty. */
export const ROOT = ''

export interface WorkerSide {
  /** Sends the whole state, and from then on its changes. With `onceLoaded`, it waits for the state to have loaded. */
  watch(onceLoaded: boolean): Promise<void>
  /** Calls one of the store's actions. What that has changed arrives before the answer. */
  act(name: string, args: unknown[]): Promise<unknown>
  /** Says what the page now offers the agent, if anything. */
  mount(tools: ToolTraits[] | undefined): void
}

export interface PageSide {
  change(patch: Patch): void
  /** As `Mounted.ready`. */
  ready(hasToolRun: boolean): Promise<{ tools: ToolTraits[]; context: [string, string][] }>
  /** Rejects if the tool would not take this input. */
  check(name: string, input: unknown): Promise<void>
  needsApproval(name: string, input: unknown): Promise<unknown>
  /** Runs a call up to its next progress, or its result. The first step has `start`. */
  step(callId: number, start?: CallStart): Promise<CallStep>
  cancel(callId: number, reason: unknown): void
  /** The call will be asked for no more steps. */
  end(callId: number): Promise<void>
  /** What the schema of a `PageSchema` makes of the model's output. Rejects if it does not fit. */
  parseOutput(schemaId: number, output: unknown): Promise<unknown>
}

/** Crosses in place of an action's `structuredOutputSchema`, which has functions and so stays in the page. */
export interface PageSchema {
  schemaId: number
  jsonSchema: JSONSchema
}

/** What the agent has to know of a page's tool without asking. */
export interface ToolTraits extends Pick<Tool, 'name' | 'description' | 'toolSpec'> {
  idempotent: boolean
  asks: 'never' | 'always' | 'depends'
  checksInput: boolean
}

export interface CallStart extends Pick<ToolContext, 'toolUse' | 'invocationState'> {
  name: string
  /** The responses that `context.interrupt` has, by the interrupt's id. */
  answers: [string, JSONValue | undefined][]
}

export type CallStep = { progress: ToolStreamEvent } | { result: ToolResultBlock; returned: CallMarks['returned'] }
