import type { Agent } from '../agent/agent.js'
import { checkInvokeOptions } from '../agent/config.js'
import { ConcurrentInvocationError, toError } from '../base/errors.js'
import { Grace } from '../base/grace.js'
import * as is from '../base/options.js'
import { TextBlock } from '../content/blocks.js'
import type { JSONValue } from '../content/json.js'
import { type ContentBlock, Message } from '../content/message.js'
import type { InvokeOptions } from '../contract/agent.js'
import type { AgentStreamEvent } from '../contract/events.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import { Approvals, pausedTurn } from './approvals.js'
import { oncePerFrame } from './frames.js'
import { reuse } from './parts.js'
import { Transcript } from './transcript.js'
import type { AgentStore, ChatState, ChatStatus, SendOptions } from './types.js'

type Events = AsyncGenerator<AgentStreamEvent, AgentResult, undefined>

/** Starts the first stream of a run, unless there turns out to be nothing to do. */
type Start = (options: InvokeOptions) => Events | undefined

/** How long the agent may take to start before the stored messages are drawn without it. */
const SLOW_START_MS = 100

/** Runs an agent for a person, and turns its events into snapshots. */
export class Chat implements AgentStore {
  readonly #agent: Agent
  readonly #transcript = new Transcript()
  readonly #approvals = new Approvals()
  readonly #listeners = new Set<() => void>()
  #status: ChatStatus = { type: 'loading' }
  #run: { controller: AbortController; ended: Promise<void> } | undefined
  /** Those of the last `send`. They last through its approvals and retries. */
  #options: SendOptions = {}
  #hasStarted = false
  #stops = 0
  /** The last run's last step was to add to the history, so it had nothing left to ask the model. */
  #hadEnded = false
  readonly #initial: ChatState
  #snapshot: ChatState
  #announced: ChatState

  constructor(agent: Agent) {
    this.#agent = agent
    this.#transcript.read(agent.messages)
    this.#initial = this.#snapshot = this.#announced = this.#state()
  }

  readonly getSnapshot = (): ChatState => this.#snapshot

  readonly getInitialSnapshot = (): ChatState => this.#initial

  readonly subscribe = (listener: () => void): (() => void) => {
    if (typeof listener !== 'function') {
      throw new TypeError(`subscribe: the listener must be a function, but got ${is.describe(listener)}`)
    }
    // Wrapped, so that one function can hold two subscriptions.
    const notify = () => this.#listeners.has(notify) && listener()
    this.#listeners.add(notify)
    if (this.#status.type === 'loading') void this.#load()
    return () => void this.#listeners.delete(notify)
  }

  readonly send: AgentStore['send'] = async (input, options = {}) => {
    if (typeof input !== 'string' && !Array.isArray(input)) {
      throw new TypeError(`send: the input must be a string or an array of blocks, but got ${is.describe(input)}`)
    }
    checkInvokeOptions(options)
    if ('cancelSignal' in options) throw new TypeError('send: option "cancelSignal" is not supported: call stop()')
    if ((typeof input === 'string' ? input.trim() : input).length === 0) return
    if (this.#run) throw new ConcurrentInvocationError('send: a run is going on. Wait for it, or call stop().')
    if (this.#approvals.open.length > 0) throw new TypeError('send: the open approvals must be answered first')
    const content = typeof input === 'string' ? [new TextBlock(input)] : (input as ContentBlock[])
    const message = new Message({ role: 'user', content })
    this.#options = options
    this.#transcript.addInput(message)
    return this.#begin((options) => this.#agent.stream([message], options))
  }

  readonly stop = async (): Promise<void> => {
    this.#stops++
    this.#run?.controller.abort()
    return this.#run?.ended
  }

  readonly retry = async (): Promise<void> => (this.#status.type === 'failed' ? this.#carryOn() : undefined)

  readonly resume = async (): Promise<void> => {
    const stops = this.#stops
    if (this.#status.type === 'loading') await this.#load()
    if (!this.#run && stops === this.#stops && this.#agent.unfinished) return this.#carryOn()
  }

  readonly approve = (id: string): Promise<void> => this.respond(id, true)

  readonly deny = (id: string): Promise<void> => this.respond(id, false)

  readonly respond = async (id: string, response: JSONValue): Promise<void> => {
    if (typeof id !== 'string') throw new TypeError(`Expected the id of an approval, but got ${is.describe(id)}`)
    if (response === undefined) throw new TypeError('respond: the response must be a JSON value, but got undefined')
    if (!this.#approvals.answer(id, response)) return
    if (!this.#run) return this.#begin((options) => this.#giveAnswers(options))
    this.#publish()
    return this.#run.ended
  }

  async #load(): Promise<void> {
    const failure = await this.#startAgent().then(() => undefined, toError)
    if (this.#status.type === 'loading') this.#rest(failure)
  }

  /** The session is restored after the plugins have started, so one that fails or hangs would hide the chat. */
  async #startAgent(): Promise<void> {
    if (this.#hasStarted) return
    let drawn: Promise<void> | undefined
    const draw = () => (drawn ??= this.#drawStored())
    const timer = setTimeout(draw, SLOW_START_MS)
    try {
      await this.#agent.initialize()
    } catch (error) {
      // The chat comes with the error, unless the storage is slow too.
      await Promise.race([draw(), new Promise((resolve) => setTimeout(resolve, SLOW_START_MS))])
      throw error
    } finally {
      clearTimeout(timer)
    }
    if (this.#hasStarted) return
    this.#hasStarted = true
    this.#transcript.restore(this.#agent.messages)
    // A stop did not wait for this.
    if (this.#status.type === 'idle') this.#rest(undefined)
  }

  async #drawStored(): Promise<void> {
    // Starting reports what is wrong with the storage.
    const stored = await this.#agent.sessionManager?.storedMessages(this.#agent).catch(() => {})
    if (!stored || this.#hasStarted) return
    this.#transcript.restore(stored)
    this.#publish()
  }

  #carryOn(): Promise<void> {
    this.#transcript.reopen()
    return this.#begin((options) => {
      const agent = this.#agent
      const input = this.#transcript.untakenInput
      if (agent.pendingInterrupts.length > 0) return undefined
      if (input) return agent.stream([input], options)
      if (agent.unfinished) return agent.resumeStream(options)
      if (this.#hadEnded && agent.runScope.saveAgain) return undefined
      return agent.messages.at(-1)?.role === 'user' ? agent.stream([], options) : undefined
    })
  }

  #giveAnswers(options: InvokeOptions): Events | undefined {
    const answers = options.cancelSignal?.aborted ? undefined : this.#approvals.takeAnswers(this.#agent)
    return answers ? this.#agent.stream(answers, options) : undefined
  }

  #begin(start: Start): Promise<void> {
    const controller = new AbortController()
    this.#run = { controller, ended: this.#drive(start, { ...this.#options, cancelSignal: controller.signal }) }
    this.#status = { type: 'streaming' }
    this.#publish()
    return this.#run.ended
  }

  async #drive(start: Start, options: InvokeOptions): Promise<void> {
    let result: AgentResult | undefined
    let failure: Error | undefined
    try {
      await this.#unlessStopped(() => this.#startAgent(), options)
      this.#transcript.read(this.#agent.messages)
      let events = this.#hasStarted ? start(options) : undefined
      // With nothing to run, what failed may have been the last save.
      const { saveAgain } = this.#agent.runScope
      if (!events && saveAgain) await this.#unlessStopped(saveAgain, options)
      for (events ??= this.#giveAnswers(options); events; events = this.#giveAnswers(options)) {
        for await (const event of events) {
          // A delegate's own events come through too. Its answer reaches this agent's history in the end.
          if (event.agent !== this.#agent) continue
          if (event.type === 'agentResultEvent') result = event.result
          else this.#apply(event)
        }
      }
    } catch (thrown) {
      failure = toError(thrown)
    }
    this.#run = undefined
    this.#rest(failure, result)
  }

  /** Waits outside an invocation as the agent does within one. */
  async #unlessStopped(work: () => Promise<void>, { cancelSignal }: InvokeOptions): Promise<void> {
    const { grace: agents } = this.#agent.runScope
    agents.abandonLeftovers()
    const grace = new Grace()
    if (cancelSignal?.aborted) grace.start()
    cancelSignal?.addEventListener('abort', () => grace.start())
    await grace.wait(work(), () => agents.abandon())
  }

  #apply(event: AgentStreamEvent): void {
    const transcript = this.#transcript
    if (event.type !== 'afterInvocationEvent') this.#hadEnded = event.type === 'messageAddedEvent'
    switch (event.type) {
      case 'modelStreamUpdateEvent':
        transcript.draft.stream(event.event)
        break
      case 'beforeModelCallEvent':
        transcript.discardReply()
        this.#status = reuse(this.#status, { type: 'streaming' })
        break
      case 'modelRetryEvent': {
        const { attempt, delayMs, error, offline, discard } = event
        if (discard) transcript.discardReply()
        this.#status = { type: offline ? 'offline' : 'retrying', attempt, nextTryAt: Date.now() + delayMs, error }
        break
      }
      case 'modelMessageEvent':
      case 'beforeToolsEvent':
        transcript.completeReply(event.message)
        break
      case 'beforeToolCallEvent':
        if (!event.cancel) transcript.draft.markCall(event.toolUse.toolUseId, 'running')
        break
      case 'toolResultEvent':
        transcript.draft.finishCall(event.result)
        break
      case 'messageAddedEvent':
        // Calls are read with their results, which come next.
        if (event.message.content.some((block) => block.type === 'toolUseBlock')) break
        // An answer to input that was never taken is a hook's refusal of it.
        if (event.message.role === 'assistant') transcript.dropInput('stopped')
        transcript.read(this.#agent.messages)
        break
    }
    this.#publishNextFrame()
  }

  /** Takes stock once nothing is running. */
  #rest(failure: Error | undefined, result?: AgentResult): void {
    const agent = this.#agent
    const transcript = this.#transcript
    transcript.read(agent.messages)
    if (result && isCutShort(result)) transcript.markStopped(result.lastMessage)
    this.#approvals.dropAnswers()
    this.#approvals.read(agent)
    const { open } = this.#approvals
    if (open.length === 0) transcript.cut(failure ? 'failed' : 'stopped')
    else transcript.pause(pausedTurn(agent), open)

    if (failure) this.#status = { type: 'failed', error: failure }
    else if (open.length > 0) this.#status = { type: 'paused' }
    else this.#status = agent.unfinished ? { type: 'unfinished' } : { type: 'idle', result }
    this.#publish()
  }

  #state(): ChatState {
    const { messages, reply } = this.#transcript
    return { messages, reply, approvals: this.#approvals.open, status: this.#status, busy: this.#run !== undefined }
  }

  /** What a caller has just done, or awaited, shows in `getSnapshot` at once. Listeners still wait for the frame. */
  #publish(): void {
    this.#snapshot = reuse(this.#snapshot, this.#state())
    this.#publishNextFrame()
  }

  readonly #publishNextFrame = oncePerFrame(() => {
    this.#snapshot = reuse(this.#snapshot, this.#state())
    if (this.#snapshot === this.#announced) return
    this.#announced = this.#snapshot
    // Each by itself, so that one which throws is reported and the others still hear.
    for (const notify of this.#listeners) queueMicrotask(notify)
  })
}

/** After a cancel or a pause the last message may be an earlier one, and a guardrail's is whole as it stands. */
function isCutShort(result: AgentResult): boolean {
  return !isWhole(result) && !['cancelled', 'interrupt', 'guardrailIntervened'].includes(result.stopReason)
}
