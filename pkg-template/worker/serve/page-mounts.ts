// Stands in the worker for the tools and the context that are in the page.
import type { Agent } from '../../agent/agent.js'
import type { ToolSpec } from '../../content/tool-spec.js'
import { Tool, type ToolContext, type ToolStreamGenerator } from '../../contract/tool.js'
import { attach } from '../../mount/attach.js'
import type { Mounted } from '../../mount/types.js'
import { returnedKinds } from '../../tools/callback.js'
import type { Peer } from '../wire/channel.js'
import type { CallStart, PageSide, ToolTraits } from '../wire/protocol.js'

export class PageMounts implements Mounted {
  readonly #agent: Agent
  readonly #page: Peer<PageSide>
  readonly #known = new Map<string, PageTool>()
  #tools: Tool[] = []
  #context: [string, string][] = []
  #listener: (() => void) | undefined
  #detach: (() => void) | undefined

  constructor(agent: Agent, page: Peer<PageSide>) {
    this.#agent = agent
    this.#page = page
  }

  /** While the page offers nothing, a run never waits for it. */
  mount(tools: ToolTraits[] | undefined): void {
    this.#setTools(tools ?? [])
    if (tools) this.#detach ??= attach(this.#agent, this)
    else {
      this.#detach?.()
      this.#detach = undefined
    }
  }

  tools(): Tool[] {
    return this.#tools
  }

  context(): [string, string][] {
    return this.#context
  }

  subscribe(listener: () => void): () => void {
    this.#listener = listener
    return () => {
      this.#listener = undefined
    }
  }

  async ready(hasToolRun: boolean): Promise<void> {
    const { tools, context } = await this.#page.ask('ready', hasToolRun)
    this.#context = context
    this.#setTools(tools)
  }

  #setTools(tools: ToolTraits[]): void {
    this.#tools = tools.map((traits) => {
      const tool = this.#known.get(traits.name) ?? new PageTool(this.#page)
      this.#known.set(traits.name, tool)
      return tool.take(traits)
    })
    this.#listener?.()
  }
}

let lastCallId = 0

class PageTool extends Tool {
  declare name: string
  declare description: string
  declare toolSpec: ToolSpec
  readonly #page: Peer<PageSide>

  constructor(page: Peer<PageSide>) {
    super()
    this.#page = page
  }

  take({ asks, checksInput, ...traits }: ToolTraits): this {
    // What a schema makes of the input may not be able to cross, so the page parses it again for `needsApproval`.
    const parseInput = (input: unknown) => this.#page.ask('check', this.name, input).then(() => input)
    const depends = (input: unknown) => this.#page.ask('needsApproval', this.name, input)
    return Object.assign(this, traits, {
      asksFirst: { never: undefined, always: true, depends }[asks],
      parseInput: checksInput ? parseInput : undefined,
    })
  }

  async *stream({ toolUse, invocationState, cancelSignal, runScope }: ToolContext): ToolStreamGenerator {
    const callId = ++lastCallId
    const interrupts = [...(runScope?.checkpoint.interrupts.values() ?? [])]
    const answers: CallStart['answers'] = interrupts.map(({ id, response }) => [id, response])
    const cancel = () => this.#page.tell('cancel', callId, cancelSignal.reason)
    cancelSignal.addEventListener('abort', cancel)
    try {
      const first = this.#page.ask('step', callId, { name: this.name, toolUse, invocationState, answers })
      if (cancelSignal.aborted) cancel()
      let step = await first
      for (; 'progress' in step; step = await this.#page.ask('step', callId)) yield step.progress
      returnedKinds.set(step.result, step.returned)
      return step.result
    } finally {
      cancelSignal.removeEventListener('abort', cancel)
      this.#page.tell('end', callId)
    }
  }
}
