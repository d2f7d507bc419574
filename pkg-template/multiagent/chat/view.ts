import type { Cast, Group } from './cast.js'
import { handoffSoFar } from './recorder.js'
import type { Approval, ChatMessage, ChatNode, ChatState, Kit, Stage } from './store-types.js'
import { answerId, isAtWork, stepsOf, type VisitEntry } from './visit-log.js'

const NONE = [] as const

/** Draws the nodes and their messages. What has not changed stays the same object. */
export class GraphView {
  readonly #group: Group
  readonly #cast: Cast
  readonly #stage: Stage
  readonly #kit: Kit
  readonly #named = new WeakMap<ChatMessage, ChatMessage>()
  readonly #handoffs = new Map<string, ChatMessage>()
  /** The messages of visits that are not going on, until the transcript or the prices change. */
  readonly #still = new Map<VisitEntry, ChatMessage[]>()
  #sources: unknown[] = []
  #last: { messages: readonly ChatMessage[]; approvals: readonly Approval[]; nodes: readonly ChatNode[] } | undefined

  constructor(group: Group, cast: Cast, stage: Stage, kit: Kit) {
    this.#group = group
    this.#cast = cast
    this.#stage = stage
    this.#kit = kit
  }

  draw(state: ChatState): ChatState & { nodes: readonly ChatNode[] } {
    const { reuse, reuseAll } = this.#kit
    const { transcript, version } = this.#stage.conversation
    const sources = reuse(this.#sources, [version, state.usage])
    if (sources !== this.#sources) this.#still.clear()
    this.#sources = sources

    const approvals = state.approvals.map((approval) => ({ ...approval, node: this.#askerOf(approval) }))
    const messages: ChatMessage[] = []
    const reached = new Map<string, ChatNode>()
    for (const task of state.messages) {
      messages.push(task)
      reached.clear()
      for (const visit of stepsOf<VisitEntry>(this.#stage, task.id)) {
        const { id, status } = visit.node
        const isOpen = status === 'paused' || (state.busy && isAtWork(status))
        const goesOn = isOpen && task.id === transcript.lastTaken.entry.id
        const asked = approvals.filter(({ node }) => node === id)
        const said = goesOn ? this.#drawOpen(visit, asked) : this.#drawStill(visit)
        messages.push(...said)
        reached.set(id, { id, status, reply: said.filter(isPending).at(-1) })
      }
    }
    const last = messages.at(-1)
    const reply = last?.node && isPending(last) ? messages.pop() : undefined
    const nodes = [...this.#cast.names.keys()].map(
      (id): ChatNode => reached.get(id) ?? { id, status: 'pending', reply: undefined },
    )
    const placed = approvals.map((approval) => this.#withCall(approval, reached.get(approval.node as string)?.reply))
    this.#last = {
      messages: reuseAll(this.#last?.messages, messages),
      approvals: reuseAll(this.#last?.approvals, placed),
      nodes: reuseAll(this.#last?.nodes, nodes),
    }
    return { ...state, ...this.#last, reply }
  }

  #drawStill(visit: VisitEntry): ChatMessage[] {
    const said = this.#still.get(visit) ?? this.#drawSteps(visit, undefined)
    this.#still.set(visit, said)
    return said
  }

  #drawOpen(visit: VisitEntry, approvals: readonly Approval[]): ChatMessage[] {
    const { reuse, reuseAll } = this.#kit
    const said = this.#drawSteps(visit, approvals)
    const id = answerId(visit)
    const text = this.#cast.names.get(visit.node.id)?.handsOff && handoffSoFar(this.#stage, visit.id)
    if (!text || said.at(-1)?.id === id) return said
    const known = this.#handoffs.get(id)
    const handoff = reuse<ChatMessage>(known, {
      id,
      role: 'assistant',
      parts: reuseAll(known?.parts, [{ type: 'text', text }]),
      status: 'pending',
      createdAt: known?.createdAt ?? Date.now(),
      usage: undefined,
      siblings: known?.siblings ?? [id],
      node: visit.node.id,
    })
    this.#handoffs.set(id, handoff)
    return [...said, handoff]
  }

  #drawSteps(visit: VisitEntry, approvals: readonly Approval[] | undefined): ChatMessage[] {
    return (this.#stage.view.drawSteps(visit.id, approvals) ?? NONE).map((step) => {
      const named = this.#named.get(step) ?? { ...step, node: visit.node.id }
      this.#named.set(step, named)
      return named
    })
  }

  /** The innermost node that is known to ask it. */
  #askerOf({ id }: Approval): string | undefined {
    const { state, checkpoint } = this.#group.progress
    const via = checkpoint.interrupts.get(id)?.belay?.call?.via ?? []
    const names = via.map((_, depth) => via.slice(0, depth + 1).join('/'))
    const inner = names.filter((name) => this.#cast.names.has(name)).at(-1)
    return inner ?? [...state.nodes].find(([, { interrupts }]) => interrupts.some((each) => each.id === id))?.[0]
  }

  #withCall(approval: Approval, reply: ChatMessage | undefined): Approval {
    const calls = reply?.parts.filter((part) => part.type === 'tool')
    return {
      ...approval,
      toolUseId: calls?.find(({ toolUseId }) => this.#kit.asksChild(approval, toolUseId))?.toolUseId,
    }
  }
}

function isPending({ status }: ChatMessage): boolean {
  return status === 'pending'
}
