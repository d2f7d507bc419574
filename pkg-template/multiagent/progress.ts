// How far a run of a graph or a swarm has come. docs/stored-formats.md describes its stored form.
import * as is from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import { type ContentBlock, contentBlockFromData } from '../content/message.js'
import { withCall } from '../state/asked-call.js'
import { RunCheckpoint, type ScopeState } from '../state/checkpoint.js'
import type { Interrupt, InterruptData } from '../state/interrupt.js'
import type { Snapshot } from '../state/snapshot-format.js'
import { PagedMap, type Pages } from './paged-map.js'
import { readQuestion, storedQuestion, withFreeId } from './questions.js'
import { NodeResult, Status } from './results.js'
import { MultiAgentState, type NodeState } from './state.js'

export type Task = string | ContentBlock[]

const PHASES = ['queued', 'running', 'paused', 'answered', 'failed'] as const

/** The `unfollowedAt` of a node in a snapshot in Strands' form, which does not say whether its edges were followed. */
export const GUESSED = 0

/** What the schedule has for a node to do. */
export interface Place {
  /** Absent if the node is not due to run. */
  phase?: (typeof PHASES)[number] | undefined
  /** Orders the nodes that are due. */
  queuedAt?: number | undefined
  /** Set, and orders such nodes, until what a complete node leads to has been worked out. */
  unfollowedAt?: number | undefined
  /** Where the node's agent, graph or swarm had come to. */
  child?: ScopeState | undefined
}

export interface NodeRecord extends Place {
  id: string
  status: Status
  terminus: boolean
  startTime: number
  interrupts: InterruptData[]
  interruptedSnapshot?: Snapshot | undefined
}

interface Context {
  id: string
  state: ScopeState
}

export interface ProgressData {
  cut?: boolean
  startTime?: number
  steps?: number
  task?: Task | undefined
  app?: Record<string, JSONValue>
  results?: Pages<unknown>
  nodes?: Pages<NodeRecord>
  contexts?: Pages<Context>
}

/** A run's state, with a record of each node that is replaced only when the node is at a point to go on from. */
export class Progress {
  readonly state: MultiAgentState
  /** Has `isCut`, and every node's interrupts by their ids. */
  readonly checkpoint = new RunCheckpoint()
  /** What each node that keeps its context remembers. It outlasts the run. */
  readonly contexts: PagedMap<string, Context>
  task: Task
  readonly #results: PagedMap<NodeResult, unknown>
  readonly #records: PagedMap<string, NodeRecord>
  #clock = 0

  /** Throws if the data is malformed. What it has of nodes that are gone is passed over. */
  constructor(nodeIds: string[], data: ProgressData = {}) {
    checkData(data)
    const { startTime = Date.now(), steps = 0, task = [], app = {} } = data
    const state = Object.assign(new MultiAgentState({ nodeIds }), { startTime, steps })
    this.state = state
    this.checkpoint.isCut = data.cut ?? false
    this.task = typeof task === 'string' ? task : task.map(contentBlockFromData)
    this.contexts = new PagedMap(data.contexts ?? [], ({ id }) => id)
    this.#results = new PagedMap(data.results ?? [], (json) => NodeResult.fromJSON(json as JSONValue))
    this.#records = new PagedMap(data.nodes ?? [], ({ id }) => id)
    for (const [key, value] of Object.entries(app)) state.app.set(key, value)
    for (const result of this.#results.keys()) this.#list(result)
    for (const record of this.records) {
      const { id, status, terminus, startTime, interrupts, interruptedSnapshot, queuedAt, unfollowedAt } = record
      Object.assign(this.node(id), { status, terminus, startTime }, interruptedSnapshot && { interruptedSnapshot })
      this.#hold(id, interrupts.map(readQuestion))
      this.#clock = Math.max(this.#clock, queuedAt ?? 0, unfollowedAt ?? 0)
    }
  }

  /** Those of the nodes that the run has reached. */
  get records(): NodeRecord[] {
    return this.#records.keys().flatMap((id) => (this.state.node(id) && this.#records.get(id)) ?? [])
  }

  /** Whether any node is due, or may lead to one. */
  get hasWork(): boolean {
    return this.records.some(({ phase, unfollowedAt }) => phase || unfollowedAt !== undefined)
  }

  node(id: string): NodeState {
    return this.state.node(id) as NodeState
  }

  placeOf(id: string): Place {
    return this.#records.get(id) ?? {}
  }

  /** Replaces the node's record with its state as it is now, and these changes. */
  update(id: string, changes: Place = {}): void {
    const { phase, queuedAt, unfollowedAt, child } = { ...this.placeOf(id), ...changes }
    const { status, terminus, startTime, interrupts, interruptedSnapshot } = this.node(id)
    const state = { id, status, terminus, startTime, interrupts: interrupts.map(storedQuestion), interruptedSnapshot }
    this.#records.set(id, { ...state, phase, queuedAt, unfollowedAt, child })
  }

  /** A number that is greater each time. */
  tick(): number {
    return ++this.#clock
  }

  /** For a new visit, which has nothing of an earlier one that failed. */
  queue(id: string): void {
    this.startOver(id)
    this.update(id, { phase: 'queued', queuedAt: this.tick() })
  }

  /** Drops what the node's visit has come to. If the run goes on, the node starts again and its result is replaced. */
  startOver(id: string): void {
    this.keepQuestions(id, () => false)
    delete this.node(id).interruptedSnapshot
    this.update(id, { phase: 'answered', child: undefined })
  }

  addResult(result: NodeResult): void {
    this.#results.set(result, result)
    this.#list(result)
  }

  /** Takes back the result that a pause, a failure or a stop gave a node which now goes on. */
  withdrawResult(id: string): NodeResult | undefined {
    const { results } = this.node(id)
    const result = results.at(-1)
    if (!result || result.status === 'COMPLETED') return undefined
    results.pop()
    this.state.results.splice(this.state.results.lastIndexOf(result), 1)
    this.#results.delete(result)
    return result
  }

  /** Adds to the node's questions, and gives them as the run asks them. */
  ask(id: string, questions: InterruptData[]): Interrupt[] {
    return questions.flatMap((data) => this.#hold(id, [withFreeId(id, data, this.checkpoint.interrupts)]))
  }

  openQuestions(id: string): Interrupt[] {
    const open = this.node(id).interrupts.filter(({ response }) => response === undefined)
    return open.map((question) => withCall(question, this.checkpoint))
  }

  keepQuestions(id: string, isKept: (question: Interrupt) => boolean): void {
    const node = this.node(id)
    for (const question of node.interrupts) if (!isKept(question)) this.checkpoint.interrupts.delete(question.id)
    node.interrupts = node.interrupts.filter(isKept)
  }

  /** After the checkpoint has taken answers: the nodes that got one are due again. */
  noteAnswers(): void {
    const count = (questions: InterruptData[]) => questions.filter(({ response }) => response !== undefined).length
    for (const { id, phase, interrupts } of this.records) {
      if (count(this.node(id).interrupts) === count(interrupts)) continue
      this.update(id, { phase: phase === 'paused' ? 'answered' : phase })
      this.checkpoint.isCut = true
    }
  }

  /** It never changes, and shares with the last one all that has not changed. */
  capture(): ProgressData {
    const { startTime, steps, app } = this.state
    return {
      cut: this.checkpoint.isCut,
      startTime,
      steps,
      task: this.task,
      app: app.shared,
      results: this.#results.pages,
      nodes: this.#records.pages,
      contexts: this.contexts.pages,
    }
  }

  #list(result: NodeResult): void {
    this.state.results.push(result)
    this.state.node(result.nodeId)?.results.push(result)
  }

  #hold(id: string, questions: Interrupt[]): Interrupt[] {
    for (const question of questions) this.checkpoint.interrupts.set(question.id, question)
    this.node(id).interrupts.push(...questions)
    return questions
  }
}

function checkData(data: ProgressData): void {
  const pagesOf = (rule: is.Rule) => is.listOf(is.listOf(is.either(rule, is.oneOf(null))))
  const question = { id: is.string, name: is.string, reason: is.anything, response: is.anything, source: is.string }
  const node = {
    id: is.string,
    status: is.oneOf(...Object.values(Status)),
    terminus: is.boolean,
    startTime: is.number,
    interrupts: is.listOf(is.shape({ ...question, belay: is.object }, ['id', 'name'])),
    interruptedSnapshot: is.object,
    phase: is.oneOf(...PHASES),
    queuedAt: is.count,
    unfollowedAt: is.count,
    child: is.object,
  }
  is.checkOptions('stored run', data, {
    cut: is.boolean,
    startTime: is.number,
    steps: is.count,
    task: is.either(is.string, is.listOf(is.object)),
    app: is.object,
    results: pagesOf(is.object),
    nodes: pagesOf(is.shape(node, ['id', 'status', 'interrupts'])),
    contexts: pagesOf(is.shape({ id: is.string, state: is.object }, ['id', 'state'])),
  })
}
