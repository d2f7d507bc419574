// Runs the page's tools, and reads its context, for an agent in a worker.
import { ToolNotFoundError } from '../../base/errors.js'
import { interruptOrAnswer } from '../../contract/raise.js'
import type { Tool, ToolContext, ToolStreamGenerator } from '../../contract/tool.js'
import type { Mounted } from '../../mount/types.js'
import { returnedKinds } from '../../tools/callback.js'
import type { CallStart, CallStep, PageSide, ToolTraits } from '../wire/protocol.js'

export class PageTools implements Omit<PageSide, 'change' | 'parseOutput'> {
  readonly #own: readonly Tool[]
  readonly #onChange: () => void
  readonly #sources = new Set<Mounted>()
  /** A call that is on its way still runs, though its component has just gone. */
  readonly #offered = new Map<string, Tool>()
  readonly #calls = new Map<number, { steps: ToolStreamGenerator; controller: AbortController }>()

  /** `onChange` is called when there are other names to `offer`. */
  constructor(own: readonly Tool[], onChange: () => void) {
    this.#own = own
    this.#onChange = onChange
  }

  attach(mounted: Mounted): () => void {
    const readNames = () => `${mounted.tools().map(({ name }) => name)}`
    let names = readNames()
    // It fires at each render.
    const unsubscribe = mounted.subscribe(() => {
      const before = names
      names = readNames()
      if (names !== before) this.#onChange()
    })
    this.#sources.add(mounted)
    this.#onChange()
    return () => {
      unsubscribe()
      this.#sources.delete(mounted)
      this.#onChange()
    }
  }

  /** Undefined if the page has nothing for the agent, not even context. */
  offer(): ToolTraits[] | undefined {
    if (this.#own.length + this.#sources.size === 0) return undefined
    return [...this.#own, ...[...this.#sources].flatMap((mounted) => mounted.tools())].map((tool) => {
      const { name, description, toolSpec, idempotent = false, asksFirst } = tool
      this.#offered.set(name, tool)
      const asks = typeof asksFirst === 'function' ? 'depends' : asksFirst ? 'always' : 'never'
      return { name, description, toolSpec, idempotent, asks, checksInput: !!tool.parseInput }
    })
  }

  async ready(hasToolRun: boolean): ReturnType<PageSide['ready']> {
    await Promise.all([...this.#sources].map((mounted) => mounted.ready(hasToolRun)))
    return { tools: this.offer() ?? [], context: [...this.#sources].flatMap((mounted) => mounted.context()) }
  }

  async check(name: string, input: unknown): Promise<void> {
    await this.#find(name).parseInput?.(input)
  }

  async needsApproval(name: string, input: unknown): Promise<unknown> {
    const tool = this.#find(name)
    if (typeof tool.asksFirst !== 'function') return !!tool.asksFirst
    return tool.asksFirst((tool.parseInput ? await tool.parseInput(input) : input) as never)
  }

  async step(callId: number, start?: CallStart): Promise<CallStep> {
    if (start) {
      const controller = new AbortController()
      this.#calls.set(callId, { controller, steps: this.#find(start.name).stream(contextOf(start, controller.signal)) })
    }
    const { steps } = this.#calls.get(callId) as { steps: ToolStreamGenerator }
    const step = await steps.next()
    return step.done ? { result: step.value, returned: returnedKinds.get(step.value) } : { progress: step.value }
  }

  cancel(callId: number, reason: unknown): void {
    this.#calls.get(callId)?.controller.abort(reason)
  }

  async end(callId: number): Promise<void> {
    const call = this.#calls.get(callId)
    this.#calls.delete(callId)
    // For the tool's `finally` blocks. Nobody is left to hear of their failure.
    await call?.steps.return?.(undefined as never).catch(() => {})
  }

  /** For when the worker has died. */
  cancelAll(reason: Error): void {
    for (const callId of this.#calls.keys()) {
      this.cancel(callId, reason)
      void this.end(callId)
    }
  }

  #find(name: string): Tool {
    const tool = this.#offered.get(name)
    if (!tool) throw new ToolNotFoundError(name)
    return tool
  }
}

function contextOf({ toolUse, invocationState, answers }: CallStart, cancelSignal: AbortSignal): ToolContext {
  const answerTo = (id: string) => answers.find(([answered]) => answered === id)?.[1]
  const context: Omit<ToolContext, 'agent'> = {
    toolUse,
    invocationState,
    cancelSignal,
    interrupt: (params) => interruptOrAnswer(answerTo, 'tool', toolUse.toolUseId, params),
  }
  return Object.defineProperty(context as ToolContext, 'agent', {
    get() {
      throw new TypeError('A tool in the page has no context.agent, since the agent is in the worker')
    },
  })
}
