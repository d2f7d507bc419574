import { CARRY_ON, checkEdits, takeInput } from '../agent/input.js'
import { unlessAborted } from '../base/abort.js'
import { ConcurrentInvocationError, toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { drain } from '../base/streams.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent } from '../contract/agent.js'
import type { HookableEvent } from '../contract/event-base.js'
import {
  type HookableEventConstructor,
  type HookCallback,
  type HookCallbackOptions,
  type HookCleanup,
  HookRegistry,
} from '../contract/hooks.js'
import type { SessionManager } from '../session/manager.js'
import type { SessionSetting } from '../session/multi-agent.js'
import { type Interrupt, InterruptError } from '../state/interrupt.js'
import type { Journal, RunScope } from '../state/scope.js'
import type { Snapshot } from '../state/snapshot-format.js'
import type { AttributeValue } from '../telemetry/otel.js'
import { standInFor } from './chat/stand-in.js'
import type { Kit } from './chat/store-types.js'
import { CurrentRun } from './current-run.js'
import {
  BeforeNodeCallEvent,
  type MultiAgent,
  MultiAgentInitializedEvent,
  type MultiAgentInput,
  type MultiAgentInvokeOptions,
  type MultiAgentPlugin,
  type MultiAgentStreamEvent,
} from './events.js'
import { type AgentNode, duration, type MultiAgentNode, type Node } from './nodes.js'
import type { Pattern } from './pattern.js'
import type { Progress } from './progress.js'
import type { MultiAgentResult } from './results.js'
import { cancelError, Run } from './run.js'
import { OrchestratorSession } from './session.js'
import type { Member } from './visit.js'

export interface OrchestratorLimits {
  /** How many times a node may start in one run. Past it, the invocation throws. The default is no limit. */
  maxSteps?: number
  /** For each invocation, in milliseconds. Past it, every node is stopped and the invocation throws. */
  timeout?: number
  /** The same for each node that has no `timeout` of its own, but for nested graphs and swarms. */
  nodeTimeout?: number
}

export interface OrchestratorOptions {
  /** The default is "graph" or "swarm". */
  id?: string
  /** Saves the run, and restores it in `initialize()`. */
  sessionManager?: SessionManager
  plugins?: MultiAgentPlugin[]
  /** Added to the OpenTelemetry spans of each invocation and node. */
  traceAttributes?: Record<string, AttributeValue>
}

type Stream = AsyncGenerator<MultiAgentStreamEvent, MultiAgentResult, undefined>

/** @internal A number of things, or no limit. */
export const most: is.Rule = {
  expects: 'a positive integer',
  accepts: (value) => value === Number.POSITIVE_INFINITY || is.positiveInteger.accepts(value),
}

/** @internal The rules of the options that graphs and swarms share. */
export function sharedRules(): Record<string, is.Rule> {
  return {
    id: is.text,
    nodes: is.required(is.listOf(is.object)),
    maxSteps: most,
    timeout: duration,
    nodeTimeout: duration,
    sessionManager: is.withMethods('a SessionManager', 'initMultiAgent'),
    plugins: is.listOf(is.withMethods('a plugin with initMultiAgent', 'initMultiAgent')),
    traceAttributes: is.object,
  }
}

/** @internal */
export function limitsOf(options: OrchestratorLimits): Required<OrchestratorLimits> {
  const none = Number.POSITIVE_INFINITY
  const { maxSteps = none, timeout = none, nodeTimeout = none } = options
  return { maxSteps, timeout, nodeTimeout }
}

/** @internal */
export function byId<T extends Node>(owner: string, nodes: T[]): Map<string, T> {
  const found = new Map<string, T>()
  if (nodes.length === 0) throw new TypeError(`${owner}: option "nodes" is empty`)
  for (const node of nodes) {
    if (found.has(node.id)) throw new TypeError(`${owner}: two nodes have the id '${node.id}'. Give each its own "id"`)
    found.set(node.id, node)
  }
  return found
}

/** What a `Graph` and a `Swarm` share: all but how one node leads to another. */
export abstract class Orchestrator extends Unproxied implements MultiAgent {
  readonly id: string
  readonly sessionManager?: SessionManager | undefined
  readonly #pattern: Pattern
  readonly #current: CurrentRun
  readonly #hooks = new HookRegistry()
  readonly #plugins: MultiAgentPlugin[]
  readonly #traceAttributes: OrchestratorOptions['traceAttributes']
  readonly #sessions = new WeakMap<object, OrchestratorSession>()
  #initialized: Promise<void> | undefined
  #readyPlugins = 0
  #isInvoking = false

  /** @internal */
  constructor(pattern: Pattern, options: OrchestratorOptions) {
    super()
    this.id = options.id ?? pattern.kind
    this.sessionManager = options.sessionManager
    this.#pattern = pattern
    this.#current = new CurrentRun(this.id, pattern)
    this.#plugins = [options.plugins ?? [], options.sessionManager ?? []].flat()
    this.#traceAttributes = options.traceAttributes
  }

  get isInvoking(): boolean {
    return this.#isInvoking
  }

  /** Whether the last run was cut off, or it or a node of it failed. `resume()` carries it on. */
  get unfinished(): boolean {
    return !this.#isInvoking && this.#current.progress.checkpoint.isUnfinished
  }

  /** The interrupts that wait for an answer, of every node. */
  get pendingInterrupts(): Interrupt[] {
    return this.#current.progress.checkpoint.open
  }

  /** @internal */
  get runScope(): RunScope {
    return this.#current.scope
  }

  /** @internal The latest run, or the one that is under way. */
  get progress(): Progress {
    return this.#current.progress
  }

  /** Adds a hook for one class of event, and returns a function that removes it. */
  addHook<T extends HookableEvent>(
    eventType: HookableEventConstructor<T>,
    callback: HookCallback<T>,
    options?: HookCallbackOptions,
  ): HookCleanup {
    const isGate = (eventType as unknown) === BeforeNodeCallEvent && typeof callback === 'function'
    // After one hook's interrupt the rest still run, and may ask too.
    const asking = async (event: T) => {
      try {
        await callback(event)
      } catch (thrown) {
        if (!(thrown instanceof InterruptError && (event as unknown as BeforeNodeCallEvent).raised.length)) throw thrown
      }
    }
    return this.#hooks.addCallback(eventType, isGate ? asking : callback, options)
  }

  /** Sets up the plugins and restores a saved session. The first invocation calls it for you. */
  initialize(): Promise<void> {
    this.#initialized ??= this.#initialize().catch((error) => {
      this.#initialized = undefined
      throw error
    })
    return this.#initialized
  }

  /** Stops every node, as aborting the invocation's `cancelSignal` does. */
  cancel(): void {
    if (this.#isInvoking) this.runScope.cancel()
  }

  /** Runs on a task until no node is due, or carries a paused run on with answers. */
  invoke(input: MultiAgentInput, options?: MultiAgentInvokeOptions): Promise<MultiAgentResult> {
    return drain(this.stream(input, options))
  }

  /** As `invoke`, event by event. The run advances only while you pull, and stops if you leave the loop. */
  stream(input: MultiAgentInput, options?: MultiAgentInvokeOptions): Stream {
    return this.#stream(input, options)
  }

  /** Carries on an `unfinished` run. No finished node or tool runs again. */
  resume(options?: MultiAgentInvokeOptions): Promise<MultiAgentResult> {
    return drain(this.resumeStream(options))
  }

  /** As `resume`, event by event. */
  resumeStream(options?: MultiAgentInvokeOptions): Stream {
    return this.#stream(CARRY_ON, options)
  }

  /** @internal What `manager` keeps this one by. */
  sessionIn(manager: object, setting: SessionSetting): OrchestratorSession {
    const session = this.#sessions.get(manager) ?? new OrchestratorSession(this.#current, setting)
    this.#sessions.set(manager, session)
    return session
  }

  /** @internal What `getAgentStore` runs in place of an agent. */
  standIn(kit: Kit): object {
    return standInFor(this as this & { nodes: ReadonlyMap<string, Node> }, holderOfTools(this), kit)
  }

  /** @internal */
  asMember(
    options: MultiAgentInvokeOptions,
    notePause: (snapshot: Snapshot | undefined) => void,
  ): Member<MultiAgentStreamEvent, MultiAgentResult> {
    const current = this.#current
    return {
      scope: current.scope,
      isBusy: this.#isInvoking,
      initialize: () => this.initialize(),
      capture: () => current.capture(),
      // Its end is the stop's doing, but until then it has what its own nodes have finished.
      captureLate: (kept) => (current.progress.checkpoint.isCut ? current.capture() : kept),
      captureContext: () => current.captureContexts(),
      load: (state) => current.load(state),
      answer: (answers) => {
        current.progress.checkpoint.answer(answers)
        current.progress.noteAnswers()
      },
      stream: (input) => (input === undefined ? this.resumeStream(options) : this.stream(input, options)),
      noteEnd: ({ interrupts }) => notePause(interrupts && current.snapshot()),
    }
  }

  async *#stream(input: MultiAgentInput | typeof CARRY_ON, options: MultiAgentInvokeOptions = {}): Stream {
    const { kind } = this.#pattern
    if (this.#isInvoking) {
      throw new ConcurrentInvocationError(`The ${kind} is already processing an invocation. Wait for it, or cancel it.`)
    }
    const signalRule = is.withMethods('an AbortSignal', 'addEventListener')
    is.checkOptions('invoke', options, { invocationState: is.object, cancelSignal: signalRule })
    const { invocationState = {}, cancelSignal } = options
    const scope = this.runScope
    const { followers, grace } = scope
    const follow = () => scope.cancel(cancelSignal?.reason)
    const inTime = <T>(work: T | Promise<T>) =>
      grace.wait(work, () => Promise.reject(cancelError(this.#pattern, this.id, scope.signal.reason)))
    let opened: Journal | undefined
    let isFollowed = false
    let failure: Error | undefined

    this.#isInvoking = true
    followers.tell('start')
    grace.abandonLeftovers()
    cancelSignal?.addEventListener('abort', follow)
    if (cancelSignal?.aborted) follow()
    try {
      await inTime(this.initialize())
      opened = scope.journal
      await inTime(opened?.open())
      isFollowed = true
      await inTime(followers.wait('begin'))
      await inTime(checkEdits(input, holderOfTools(this)))
      const progress = await this.#take(input)
      const [pattern, hooks, traceAttributes] = [this.#pattern, this.#hooks, this.#traceAttributes]
      return yield* toItsEnd(
        new Run({ orchestrator: this, pattern, scope, hooks, progress, invocationState, traceAttributes }),
      )
    } catch (error) {
      failure = toError(error)
      throw error
    } finally {
      await this.#release(isFollowed, opened, failure, () => cancelSignal?.removeEventListener('abort', follow))
    }
  }

  async #take(input: MultiAgentInput | typeof CARRY_ON): Promise<Progress> {
    const { progress, scope } = this.#current
    const { checkpoint } = progress
    const { kind } = this.#pattern
    if (input === CARRY_ON) {
      if (checkpoint.isCut || checkpoint.isPaused) return this.#current.carryOn()
      throw new Error(`There is no run to resume. Check ${kind}.unfinished first, after await ${kind}.initialize().`)
    }
    if (Array.isArray(input) && input.some((item) => is.isObject(item) && 'role' in item)) {
      throw new TypeError(`A ${kind} takes text, blocks or answers to interrupts, and not messages`)
    }
    const messages = takeInput(input, checkpoint)
    if (messages === CARRY_ON) {
      progress.noteAnswers()
      return this.#current.carryOn()
    }
    if (checkpoint.isPaused) {
      const how = 'by invoking it with [{ interruptResponse: { interruptId, response } }]'
      throw new TypeError(`The ${kind} is in an interrupted state. Answer ${kind}.pendingInterrupts first, ${how}.`)
    }
    const task = typeof input === 'string' ? input : (messages[0]?.content ?? [])
    return this.#current.begin(task, (answer) => unlessAborted(answer, scope.signal))
  }

  /** It throws only if the invocation has no error of its own. */
  async #release(isFollowed: boolean, opened: Journal | undefined, failure: Error | undefined, detach: () => void) {
    const scope = this.runScope
    const { followers, grace } = scope
    let outcome = failure
    try {
      try {
        if (isFollowed) await grace.wait(followers.wait('end', failure), () => undefined)
      } finally {
        await grace.wait(opened?.close(), () => {})
      }
    } catch (error) {
      outcome ??= toError(error)
      if (!failure) throw error
      logger.warn(`error=<${error}> | the session could not be closed after a run that failed`)
    } finally {
      detach()
      scope.renewSignal()
      grace.reset()
      this.#isInvoking = false
      followers.tell('release', outcome)
    }
  }

  /** After a failure, the next call goes on from the plugin that failed. */
  async #initialize(): Promise<void> {
    const names = this.#plugins.map(({ name }) => name)
    const repeated = names.find((name, index) => names.indexOf(name) !== index)
    if (repeated !== undefined) throw new Error(`Two plugins are named "${repeated}". Give each its own name`)
    for (const plugin of this.#plugins.slice(this.#readyPlugins)) {
      await plugin.initMultiAgent(this)
      this.#readyPlugins++
    }
    await this.#hooks.invokeCallbacks(new MultiAgentInitializedEvent({ orchestrator: this }))
  }
}

/** If the consumer leaves, the run is stopped and its closing events still reach their hooks. */
async function* toItsEnd(run: Run): Stream {
  const events = run.events()
  let hasLeft = false
  try {
    for (;;) {
      const { done, value } = await events.next()
      if (done) return value
      hasLeft = true
      yield value
      hasLeft = false
    }
  } finally {
    if (hasLeft) {
      const left = new Error('The stream was left before its end')
      run.stop(left)
      await drain(events).catch((error) => error === left || logger.debug(`error=<${error}> | the stream was left`))
    }
  }
}

/** An edit to a call is checked by its tool, which is found through each node's id as it is through an agent's tools. */
function holderOfTools(orchestrator: MultiAgent): LocalAgent {
  const { runScope, nodes } = orchestrator as Partial<Orchestrator> & { nodes?: ReadonlyMap<string, Node> }
  const get = (id: string) => {
    const { agent, orchestrator } = (nodes?.get(id) ?? {}) as Partial<
      Pick<AgentNode, 'agent'> & Pick<MultiAgentNode, 'orchestrator'>
    >
    return { agent: orchestrator ? holderOfTools(orchestrator) : agent && 'toolRegistry' in agent ? agent : undefined }
  }
  return { runScope, toolRegistry: { get } } as unknown as LocalAgent
}
