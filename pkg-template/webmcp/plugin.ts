import { anySignal, unlessAborted } from '../base/abort.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { JSONValue } from '../content/json.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { BeforeInvocationEvent, BeforeModelCallEvent, InitializedEvent } from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'
import type { Tool } from '../contract/tool.js'
import { listRules, type McpListToolsOptions, replaceTools, toolsOf, usable } from '../mcp/listing.js'
import { scopeOf } from '../state/scope.js'
import { setTraits } from '../tools/callback.js'
import { modelContext } from './model-context.js'
import { PageCaller } from './page-caller.js'

export interface WebMcpToolsOptions extends McpListToolsOptions {
  /**
   * Pauses the run until a person approves a call. A function asks unless it gives `false`. By default, a tool asks if
   * the page marks it with `consequentialHint`.
   */
  needsApproval?: boolean | ((tool: Tool, input: JSONValue) => boolean | Promise<boolean>)
}

/** How long after the agent's start the page may take to register the tools of a run that is carried on. */
const REGISTER_WAIT_MS = 5000

/** In `modelState`: the names of the tools that the model was last shown, which is what the next page waits for. */
const STORED_KEY = 'belay:webMcpTools'
type Stored = { version: number; names: string[] }

/**
 * Gives an agent the tools of `document.modelContext`. Where there is none, it does nothing.
 *
 * ```ts
 * const agent = new Agent({ model, plugins: [new WebMcpTools()] })
 * ```
 *
 * @experimental WebMCP is a draft, and this will change with it.
 */
export class WebMcpTools extends Unproxied implements Plugin {
  readonly name = 'belay:webmcp'
  readonly #options: WebMcpToolsOptions

  constructor(options: WebMcpToolsOptions = {}) {
    super()
    is.checkOptions('WebMcpTools', options, { ...listRules(), needsApproval: is.either(is.boolean, is.function) })
    this.#options = { ...options }
  }

  async initAgent(agent: LocalAgent): Promise<void> {
    const caller = new PageCaller(agent)
    const scope = scopeOf(agent)
    const refresh = () => this.#refresh(agent, caller)
    await refresh()

    let waitEndsAt = 0
    agent.addHook(InitializedEvent, () => {
      waitEndsAt = performance.now() + REGISTER_WAIT_MS
    })
    const first = { order: HookOrder.SDK_FIRST }

    let shown: string[] | undefined
    async function awaitStoredTools(): Promise<void> {
      const { isCut, turn } = scope.checkpoint
      if (!isCut && !turn) return
      const stored = agent.modelState.get(STORED_KEY) as Stored | undefined
      // What has come and gone on this page is not still loading.
      const awaited = stored?.version === 1 && !shown ? stored.names : []
      const hasAll = (names: string[]) => awaited.every((name) => names.includes(name))
      const timeout = AbortSignal.timeout(Math.max(0, Math.ceil(waitEndsAt - performance.now())))
      await untilToolsAre(() => refresh().then(hasAll), anySignal(timeout, agent.cancelSignal))
    }
    agent.addHook(BeforeInvocationEvent, awaitStoredTools, first)

    // Not left to `toolchange`, which comes too late for a tool that the last call has just registered.
    async function showTools(): Promise<void> {
      shown = await refresh()
      const isStored = shown.length > 0 && (agent.sessionManager || scope.capture)
      if (isStored) agent.modelState.set(STORED_KEY, { version: 1, names: shown })
      else agent.modelState.delete(STORED_KEY)
    }
    agent.addHook(BeforeModelCallEvent, showTools, first)
  }

  /** Gives the page's names for the tools. */
  async #refresh(agent: LocalAgent, caller: PageCaller): Promise<string[]> {
    const listings = [...(await caller.list()).values()].flatMap(usable)
    const tools = toolsOf(caller, listings, this.#options)
    for (const tool of tools) {
      // A hint can add a question, and nothing else: none spares a tool an approval, or lets it run twice.
      const { needsApproval = tool.listing.annotations?.consequentialHint === true } = this.#options
      setTraits(tool, {
        needsApproval: typeof needsApproval === 'function' ? (input) => needsApproval(tool, input) : needsApproval,
      })
    }
    replaceTools(agent.toolRegistry, caller, tools)
    return tools.map(({ listing }) => listing.name)
  }
}

/** Asks now, and after each change of the page's tools, until the answer is yes or the signal aborts. */
async function untilToolsAre(areReady: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
  const context = modelContext()
  if (!context) return
  for (;;) {
    const changed = new Promise((resolve) => context.addEventListener('toolchange', resolve, { once: true, signal }))
    if ((await areReady()) || signal.aborted) return
    await unlessAborted(changed, signal, () => {})
  }
}
