// The agent's side of mounting. It runs where the agent does, and knows the page only as `Mounted`.

import type { Agent } from '../agent/agent.js'
import { waitAtMost } from '../base/wait.js'
import type { Message } from '../content/message.js'
import {
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  BeforeToolCallEvent,
  BeforeToolsEvent,
  MessageAddedEvent,
  ToolResultEvent,
} from '../contract/events.js'
import { HookOrder } from '../contract/hooks.js'
import type { Tool } from '../contract/tool.js'
import { type Held, interruptsOf } from '../state/asked-call.js'
import { toolCalls } from '../state/tool-turn.js'
import { sendContext } from './context.js'
import type { Mounted } from './types.js'

/** How long a run that is carried on waits for components to mount its tools. */
const MOUNT_WAIT_MS = 5000

/** In `modelState`: the tools that were mounted during the run, which is how the next page knows what to wait for. */
const STORED_KEY = 'belay:mountedTools'
type Stored = { version: number; names: string[] }

const attachers = /* @__PURE__ */ new WeakMap<Agent, (mounted: Mounted) => () => void>()

/** Gives the agent these tools and this context, until the function that it returns is called. */
export function attach(agent: Agent, mounted: Mounted): () => void {
  const attacher = attachers.get(agent) ?? prepare(agent)
  attachers.set(agent, attacher)
  return attacher(mounted)
}

/** Once for each agent, however many providers come to share it. */
function prepare(agent: Agent): (mounted: Mounted) => () => void {
  const { toolRegistry: registry, modelState } = agent
  const sources = new Set<Mounted>()
  const fromAll = <T>(read: (mounted: Mounted) => T[] | T) => [...sources].flatMap(read)
  /** Each name that has ever been mounted here, with the agent's own tool that it hides. */
  const hidden = new Map<string, Tool | undefined>()
  let current = new Map<string, Tool>()
  let awaited: string[] = []
  let leftSteers: readonly Message[] = []
  let hasToolRun = false
  let onChange: (() => void) | undefined

  function update(): void {
    const before = current
    current = new Map(fromAll((mounted) => mounted.tools()).map((tool) => [tool.name, tool]))
    for (const name of before.keys()) {
      if (current.has(name)) continue
      const own = hidden.get(name)
      if (own) registry.addOrReplace([own])
      else registry.remove(name)
    }
    for (const [name, tool] of current) {
      if (!before.has(name)) hidden.set(name, registry.get(name))
      if (before.get(name) !== tool) registry.addOrReplace([tool])
    }
    onChange?.()
  }

  function storeNames(): void {
    if (agent.sessionManager && current.size > 0) modelState.set(STORED_KEY, { version: 1, names: [...current.keys()] })
    else modelState.delete(STORED_KEY)
  }

  async function catchUp(): Promise<void> {
    if (awaited.length > 0 && sources.size > 0) {
      const names = awaited.splice(0)
      const mounting = new Promise<void>((done) => {
        onChange = () => names.every((name) => registry.get(name)) && done()
        onChange()
      })
      await waitAtMost(MOUNT_WAIT_MS, mounting)
    }
    await Promise.all(fromAll((mounted) => mounted.ready(hasToolRun)))
    hasToolRun = false
    storeNames()
  }

  agent.addHook(BeforeInvocationEvent, () => {
    const { checkpoint, steering } = agent.runScope
    leftSteers = checkpoint.isCut ? steering.waiting : []
    const stored = modelState.get(STORED_KEY) as Stored | undefined
    // A tool that has come and gone on this page is not still loading, so only a call of it is worth a wait.
    const unseen = stored?.version === 1 ? stored.names.filter((name) => !hidden.has(name)) : []
    awaited = [...unseen, ...toolsToRun(checkpoint)]
    if (!checkpoint.turn && !checkpoint.isCut) storeNames()
  })
  // Any other message before the first step is new input: the run is not being carried on.
  agent.addHook(MessageAddedEvent, ({ message }) => {
    if (!leftSteers.includes(message)) awaited = []
  })
  agent.addHook(ToolResultEvent, () => {
    hasToolRun = true
  })
  const first = { order: HookOrder.SDK_FIRST }
  agent.addHook(BeforeModelCallEvent, catchUp, first)
  agent.addHook(BeforeToolsEvent, catchUp, first)
  // Where tools run in sequence, each sees what the one before has set.
  agent.addHook(BeforeToolCallEvent, () => (hasToolRun ? catchUp() : undefined), first)
  sendContext(agent, () => fromAll((mounted) => mounted.context()))

  return (mounted) => {
    const unsubscribe = mounted.subscribe(update)
    sources.add(mounted)
    update()
    return () => {
      unsubscribe()
      sources.delete(mounted)
      update()
    }
  }
}

/** Of the turn that is held: not for a call that has finished, was denied, or still waits for an answer. */
function toolsToRun(held: Held): string[] {
  const { turn } = held
  return (turn ? toolCalls(turn.message) : [])
    .filter((_, index) => turn?.calls[index]?.state !== 'done')
    .filter(({ toolUseId }) => interruptsOf(toolUseId, held).every(({ response }) => response))
    .map(({ name }) => name)
}
