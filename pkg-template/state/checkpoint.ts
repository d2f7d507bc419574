import * as is from '../base/options.js'
import { copyJson } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import { takeAnswers } from './answers.js'
import { withCall } from './asked-call.js'
import { Interrupt, type InterruptData, type InterruptResponse } from './interrupt.js'
import type { Snapshot } from './snapshot-format.js'
import { type CallState, callIds, readCall, type ToolTurn } from './tool-turn.js'

export interface CheckpointData {
  cut?: boolean
  turn?: { message: MessageData; calls: CallState<unknown>[] }
  interrupts?: InterruptData[]
  children?: [toolUseId: string, Snapshot][]
}

/** All that a run keeps outside the history: what it needs to be carried on. */
export class RunCheckpoint {
  /** A run has begun and not reached an end. */
  isCut = false
  turn: ToolTurn | undefined
  /** Those of the held turn, answered or not. */
  readonly interrupts = new Map<string, Interrupt>()
  /** The state of each agent that paused while it served as a tool, by the id of its call. */
  readonly children = new Map<string, Snapshot>()
  /** What this pass has raised, by the id of the call that paused. */
  readonly #raised = new Map<string | undefined, Interrupt[]>()

  /** Throws if the data is malformed. */
  static fromJSON(data: CheckpointData): RunCheckpoint {
    const call = is.shape(
      { state: is.oneOf('waiting', 'paused', 'started', 'done'), idempotent: is.boolean, result: is.object },
      ['state'],
    )
    const interrupt = { id: is.string, name: is.string, reason: is.anything, response: is.anything, source: is.string }
    is.checkOptions('stored run', data, {
      cut: is.boolean,
      turn: is.shape({ message: is.object, calls: is.listOf(call) }, ['message', 'calls']),
      interrupts: is.listOf(is.shape({ ...interrupt, belay: is.object }, ['id', 'name'])),
      children: is.listOf(is.listOf(is.anything)),
    })
    const { cut = false, turn, interrupts = [], children = [] } = copyJson(data) as CheckpointData
    const checkpoint = new RunCheckpoint()
    checkpoint.isCut = cut
    checkpoint.turn = turn && { message: Message.fromJSON(turn.message), calls: turn.calls.map(readCall) }
    for (const interrupt of interrupts) checkpoint.interrupts.set(interrupt.id, new Interrupt(interrupt))
    for (const [toolUseId, snapshot] of children) checkpoint.children.set(toolUseId, snapshot)
    return checkpoint
  }

  toJSON(): object {
    return { cut: this.isCut, turn: this.turn, interrupts: [...this.interrupts.values()], children: [...this.children] }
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
  }

  beginPass(): void {
    this.#raised.clear()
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
