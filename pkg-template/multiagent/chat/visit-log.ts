// A graph's part of a transcript. Each task is an entry; its steps are the visits of nodes; and theirs are what was said.
import { type ContentBlock, Message } from '../../content/message.js'
import type { Progress } from '../progress.js'
import type { NodeResult } from '../results.js'
import type { Cast } from './cast.js'
import type { ChatNode, Entry, Stage } from './store-types.js'

type NodeStatus = ChatNode['status']
export type VisitEntry = Entry & Required<Pick<Entry, 'node'>>

const said = (content: ContentBlock[] | string, role: Message['role'] = 'assistant') =>
  new Message({ role, content: typeof content === 'string' ? [{ text: content } as ContentBlock] : content })

const isOver = ({ node }: VisitEntry) => node.status === 'complete' || node.status === 'skipped'

/** The id of the step that has a node's answer, where no message of an agent has it. */
export const answerId = (visit: Entry): string => `${visit.id}/answer`

export function stepsOf<T extends Entry = Entry>({ conversation }: Stage, key: string): T[] {
  return [...(conversation.transcript.steps.get(key)?.values() ?? [])] as T[]
}

/** Writes the visits of one task. */
export class VisitLog {
  readonly #stage: Stage
  readonly #cast: Cast
  readonly #taskId: string
  /** Each node's last. */
  readonly #visits = new Map<string, VisitEntry>()

  /** The run's task becomes an entry if it `isNew`, or if the transcript lacks it. */
  constructor(stage: Stage, cast: Cast, { task, state }: Progress, isNew: boolean) {
    const { conversation } = stage
    const { leaf, path } = conversation.transcript
    const taken = { status: 'complete', isTaken: true, runAt: state.startTime } as const
    const known = isNew ? undefined : path.filter(({ entry }) => entry.runAt === taken.runAt).at(-1)
    const given = isNew && leaf.entry.status === 'pending' ? leaf : undefined
    // Not random, so that two tabs which read one session agree.
    const id = (known ?? given)?.entry.id ?? `${taken.runAt}-${path.length}`
    if (given) conversation.make({ set: { id, ...taken } })
    else if (!known) {
      const createdAt = taken.runAt
      conversation.make({ add: { id, parent: leaf.entry.id, message: said(task, 'user'), createdAt, ...taken } })
    }
    this.#stage = stage
    this.#cast = cast
    this.#taskId = id
    for (const visit of stepsOf<VisitEntry>(stage, id)) this.#visits.set(visit.node.id, visit)
  }

  /** The node's visit that is not over, or else a new one. */
  open(name: string): VisitEntry {
    const last = this.#visits.get(name)
    if (last && !isOver(last)) return last
    const parent = this.#taskId
    const id = `${parent}/${this.#stage.conversation.transcript.steps.get(parent)?.size ?? 0}`
    return this.#write({ id, parent, message: said([]), status: 'complete', node: { id: name, status: 'running' } })
  }

  mark(name: string, status: NodeStatus): void {
    const visit = this.open(name)
    if (visit.node.status !== status) this.#write({ ...visit, node: { id: name, status } })
  }

  /** A node that is carried on speaks in place of its half reply. */
  start(name: string): void {
    for (const step of stepsOf(this.#stage, this.open(name).id)) {
      if (step.status === 'failed' || step.status === 'stopped') this.#step({ ...step, message: said([]) })
    }
    this.mark(name, 'running')
  }

  answer(name: string, content: ContentBlock[] | string): void {
    const visit = this.open(name)
    const step = { id: answerId(visit), parent: visit.id, message: said(content), createdAt: Date.now() }
    this.#step({ ...step, status: 'complete' })
  }

  /** Adds what the result has and the visit lacks: a node may be no agent, and a cut may have lost a write. */
  complete(name: string, result?: NodeResult): void {
    const { isGroup, handsOff } = this.#cast.names.get(name) ?? {}
    const steps = stepsOf(this.#stage, this.open(name).id)
    for (const step of steps) {
      if (step.status === 'pending' && step.finished?.content[0]) this.#step({ ...step, status: 'complete' })
    }
    const inner = isGroup ? [...this.#visits.values()].filter(({ node }) => node.id.startsWith(`${name}/`)) : []
    for (const visit of inner) if (!isOver(visit)) this.complete(visit.node.id)
    const handoff = handsOff && (result?.structuredOutput as { message?: string } | undefined)?.message
    const last = steps.at(-1)
    const hasAnswer = last?.status === 'complete' && !last.finished?.content[0]
    if (result && !hasAnswer && !inner[0]) this.answer(name, handoff || result.content.filter(isSpoken))
    this.mark(name, 'complete')
  }

  /** Once nothing is running, the session has the last word on how far each node has come. */
  settle(progress: Progress): void {
    const { state } = progress
    const isAsking = (id: string) => !!state.node(id) && progress.openQuestions(id).length > 0
    const shown = new Map<string, number>()
    for (const { entry } of this.#stage.conversation.transcript.path) {
      for (const { node } of entry.runAt === state.startTime ? stepsOf<VisitEntry>(this.#stage, entry.id) : []) {
        if (node.status === 'complete') shown.set(node.id, (shown.get(node.id) ?? 0) + 1)
      }
    }
    for (const result of state.results) {
      const { nodeId, status } = result
      if (status !== 'COMPLETED' || !state.node(nodeId)) continue
      const left = shown.get(nodeId) ?? 0
      if (left > 0) shown.set(nodeId, left - 1)
      else this.complete(nodeId, result)
    }
    for (const [id, { status }] of state.nodes) {
      if (isAsking(id)) this.mark(id, 'paused')
      else if (status === 'FAILED') this.mark(id, 'failed')
    }
    for (const [name, { node }] of this.#visits) {
      const root = this.#cast.names.get(name)?.root ?? name
      if (isAtWork(node.status) || (node.status === 'paused' && !isAsking(root))) this.mark(name, 'stopped')
    }
  }

  #write(visit: VisitEntry): VisitEntry {
    this.#visits.set(visit.node.id, visit)
    this.#step(visit)
    return visit
  }

  #step(step: Entry): void {
    this.#stage.conversation.make({ step })
  }
}

export function isAtWork(status: NodeStatus): boolean {
  return status === 'running' || status === 'retrying'
}

function isSpoken({ type }: ContentBlock): boolean {
  return type !== 'toolUseBlock'
}
