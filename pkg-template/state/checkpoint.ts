import * as is from '../base/options.js'
import { copyJson } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import { takeAnswers } from './answers.js'
import { withCall } from './asked-call.js'
import { Interrupt, type InterruptData, type InterruptResponse } from './interrupt.js'
import type { Snapshot } from './snapshot-format.js'
import { type CallState, callIds, readCall, type ToolTurn } from './tool-turn.js'

/** A run's owner at one moment, in a form that `JSON.stringify` turns into what is stored. It is never changed. */
export type ScopeState = Readonly<Record<string, unknown>>

/** A child that serves one call. A change replaces it. */
export interface ChildRecord {
  /** What its parent calls it. Format 1 has none. */
  name?: string
  /** The tools that have succeeded, in it or below it. */
  ran: string[]
  /** Those that have started and not ended. */
  running?: string[] | undefined
  /** Absent if it cannot be carried on. */
  state?: ScopeState | undefined
}

export interface CheckpointData {
  cut?: boolean
  turn?: { message: MessageData; calls: CallState<unknown>[] }
  interrupts?: InterruptData[]
  /** Format 1 lists the snapshots of those that paused. */
  children?: Record<string, ChildRecord> | [toolUseId: string, Snapshot][]
  contexts?: Record<string, ScopeState>
}

/** All that a run keeps outside the history: what it needs to be carried on. */
export class RunCheckpoint {
  /** A run has begun and not reached an end. */
  isCut = false
  turn: ToolTurn | undefined
  /** Those of the held turn, answered or not. */
  readonly interrupts = new Map<string, Interrupt>()
  /** The agents that serve the turn's unfinished calls, by the id of the call. */
  readonly children = new Map<string, ChildRecord>()
  /** What each child with `preserveContext` remembers between calls, by its name. */
  readonly contexts = new Map<string, ScopeState>()
  /** The children that have ended in this pass, each with the error that storing its steps met, if any. */
  readonly endedChildren = new Map<string, unknown>()
  /** What this pass has raised, by the id of the call that paused. */
  readonly #raised = new Map<string | undefined, Interrupt[]>()

  /** Throws if the data is malformed. */
  static fromJSON(data: CheckpointData): RunCheckpoint {
    const state = is.oneOf('waiting', 'paused', 'started', 'done')
    const call = is.shape({ state, idempotent: is.boolean, resumable: is.boolean, result: is.object }, ['state'])
    const names = is.listOf(is.string)
    const child = is.shape({ name: is.string, ran: names, running: names, state: is.object }, ['ran'])
    const interrupt = { id: is.string, name: is.string, reason: is.anything, response: is.anything, source: is.string }
    is.checkOptions('stored run', data, {
      cut: is.boolean,
      turn: is.shape({ message: is.object, calls: is.listOf(call) }, ['message', 'calls']),
      interrupts: is.listOf(is.shape({ ...interrupt, belay: is.object }, ['id', 'name'])),
      children: is.either(is.recordOf(child), is.listOf(is.listOf(is.anything))),
      contexts: is.recordOf(is.object),
    })
    const { cut = false, turn, interrupts = [], children = {}, contexts = {} } = copyJson(data) as CheckpointData
    const checkpoint = new RunCheckpoint()
    checkpoint.isCut = cut
    checkpoint.turn = turn && { message: Message.fromJSON(turn.message), calls: turn.calls.map(readCall) }
    for (const interrupt of interrupts) checkpoint.interrupts.set(interrupt.id, new Interrupt(interrupt))
    const records = Array.isArray(children)
      ? children.map(([id, { data }]): [string, ChildRecord] => [id, { ran: [], state: data }])
      : Object.entries(children)
    for (const [id, record] of records) checkpoint.children.set(id, record)
    for (const [name, context] of Object.entries(contexts)) checkpoint.contexts.set(name, context)
    return checkpoint
  }

  get open(): Interrupt[] {
    return [...this.interrupts.values()].flatMap((each) => (each.response === undefined ? withCall(each, this) : []))
  }

  /** The last run ended by asking, and nothing has been answered since. */
  get isPaused(): boolean {
    return !this.isCut && this.open.length > 0
  }

  get isUnfinished(): boolean {
    return this.isCut || (this.turn !== undefined && !this.isPaused)
  }

  hold(turn: ToolTurn | undefined): void {
    this.turn = turn
    if (turn) return
    this.interrupts.clear()
    this.children.clear()
    this.endedChildren.clear()
  }

  /** A child's record gives way to its result in one step. One whose steps were not stored stays, to be carried on. */
  holdCall(index: number, call: CallState): void {
    if (call.state === 'done') {
      const id = call.result.toolUseId
      const failure = this.endedChildren.get(id)
      if (failure) throw failure
      this.children.delete(id)
    }
    if (this.turn) this.turn.calls[index] = call
  }

  beginPass(): void {
    this.#raised.clear()
    this.endedChildren.clear()
  }

  pauseOn(interrupts: Interrupt[], toolUseId?: string): void {
    this.#raised.set(toolUseId, interrupts)
    for (const interrupt of interrupts) this.interrupts.set(interrupt.id, interrupt)
  }

  /** In the order of their calls. An earlier question that was not asked again is dropped. */
  takeRaised(): Interrupt[] {
    for (const { id } of this.open) this.interrupts.delete(id)
    for (const toolUseId of [undefined, ...(this.turn ? callIds(this.turn.message) : [])]) {
      for (const interrupt of this.#raised.get(toolUseId) ?? []) this.interrupts.set(interrupt.id, interrupt)
    }
    return this.open
  }

  /** Takes all of the answers or none. */
  answer(responses: InterruptResponse[]): void {
    takeAnswers(responses, this)
  }
}
