import type { Agent } from '../agent/agent.js'
import { anySignal } from '../base/abort.js'
import { toError } from '../base/errors.js'
import * as is from '../base/options.js'
import type { Tool } from '../contract/tool.js'
import { type Ask, callGuarded } from './guarded-call.js'
import { type ModelContext, modelContext } from './model-context.js'
import { noteOffer } from './offered.js'

export interface OfferToolsOptions {
  /** Those of the agent's tools that the browser may call, or their names. */
  tools: (Tool | string)[]
  /**
   * Puts a call's question to the person, and gives their response: `true` approves. Without it, a call that has to
   * ask is refused. `signal` aborts when the answer is no longer wanted.
   */
  ask?: Ask
  /** Aborting it withdraws the tools. */
  signal?: AbortSignal
}

const OWNER = 'offerTools'

/**
 * Offers some of an agent's tools to the browser's own agent, through `document.modelContext`. Each call has its input
 * checked, and passes the agent's guards and approvals. Where there is no WebMCP, it does nothing.
 *
 * It resolves once all are registered. If one cannot be, it rejects, and none is offered.
 *
 * @experimental WebMCP is a draft, and this will change with it.
 */
export async function offerTools(agent: Agent, options: OfferToolsOptions): Promise<void> {
  is.checkOptions(OWNER, { agent }, { agent: is.required(is.withMethods('an Agent', 'initialize', 'addHook')) })
  is.checkOptions(OWNER, options ?? {}, {
    tools: is.required(is.listOf(is.either(is.text, is.withMethods('a tool', 'stream')))),
    ask: is.function,
    signal: is.instanceOf(AbortSignal, 'an AbortSignal'),
  })
  const context = modelContext()
  if (!context) return
  const registered = register(context, agent, options)
  context.waitForToolsUntil?.(registered.catch(() => {}))
  await registered
}

async function register(context: ModelContext, agent: Agent, { tools, ask, signal }: OfferToolsOptions): Promise<void> {
  // Plugins bring guards, and may bring the tools.
  await agent.initialize()
  if (signal?.aborted) return
  const chosen = [...new Set(tools.map((wanted) => ownTool(agent, wanted)))]
  const failed = new AbortController()
  const withdrawn = anySignal(failed.signal, signal)
  noteOffer(
    agent,
    chosen.map(({ name }) => name),
    withdrawn,
  )
  for (const { name, description, toolSpec, asksFirst } of chosen) {
    const annotations = { ...toolSpec.annotations, ...(asksFirst && { consequentialHint: true }) }
    const execute = (input: unknown, call?: { signal?: AbortSignal }) =>
      callGuarded(agent, { name, input, ask, withdrawn, cancelSignal: call?.signal })
    try {
      const { inputSchema } = toolSpec
      await context.registerTool({ name, description, inputSchema, annotations, execute }, { signal: withdrawn })
    } catch (cause) {
      if (signal?.aborted) return
      failed.abort()
      throw new Error(`${OWNER}: the browser would not take the tool "${name}". ${toError(cause).message}`, { cause })
    }
  }
}

function ownTool({ toolRegistry }: Agent, wanted: Tool | string): Tool {
  const name = typeof wanted === 'string' ? wanted : wanted.name
  const tool = toolRegistry.get(name)
  if (tool && (tool === wanted || name === wanted)) return tool
  throw new TypeError(`${OWNER}: "${name}" is not one of the agent's tools. Give it to the agent first`)
}
