import type { Agent } from '../agent/agent.js'
import { CancelledError, toError } from '../base/errors.js'
import { Grace } from '../base/grace.js'
import { drain } from '../base/streams.js'
import type { AgentStreamEvent } from '../contract/events.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import { Approvals } from './approvals.js'
import { Conversation } from './conversation.js'
import type { Ensemble, StandIn } from './ensemble.js'
import { AgentFollower } from './follow/agent-follower.js'
import { HistoryReader } from './follow/history-reader.js'
import { Inputs } from './inputs.js'
import { Publisher } from './publisher.js'
import { type Release, Sync } from './sync.js'
import type { Activity, Request } from './tabs/notes.js'
import { Tabs } from './tabs/tabs.js'
import type { ChatState, ChatStatus, Prices } from './types.js'
import { View } from './view.js'

type Events = AsyncGenerator<AgentStreamEvent, AgentResult, undefined>

/** Runs under the lock, after catching up. It gives the invocation to drive, unless there turns out to be nothing to do. */
export type Job = (signal: AbortSignal) => Events | undefined | Promise<Events | undefined>

/** What the actions decide and a run's end needs. */
export interface Director {
  /** What follows a run that was not stopped and did not fail. */
  next(hasEndedWell: boolean): Job | undefined
  serve(request: Request): Promise<void>
}

/** How long the agent may take to start before the stored messages are drawn without it. */
const SLOW_START_MS = 100

const NONE = [] as const
const STREAMING = { type: 'streaming' } as const

/** One conversation in one tab: who is running it, and the state that a page draws. `Actions` says what to run. */
export class Chat {
  readonly agent: Agent
  readonly conversation: Conversation
  readonly approvals = new Approvals()
  readonly inputs: Inputs
  readonly reader: HistoryReader
  readonly sync: Sync
  readonly view: View
  readonly follower: AgentFollower
  readonly publisher: Publisher<ChatState>
  tabs: Tabs | undefined
  /** The run that the store has started. */
  run: { controller: AbortController; ended: Promise<void> } | undefined
  /** The run of another tab. */
  remote: { activity?: Activity; ended: Promise<void> } | undefined
  /** The status while nothing is running. */
  #rest: ChatStatus = { type: 'loading' }
  #hasStarted = false
  /** The end of the last task that needed the lock. They go in the order in which a person asked for them. */
  #lastTask: Promise<unknown> = Promise.resolve()
  readonly #director: Director
  /** Present if the agent stands in for a graph or a swarm. */
  readonly #ensemble: Ensemble | undefined

  constructor(agent: StandIn, prices: Prices | undefined, director: Director) {
    this.agent = agent
    this.#director = director
    this.conversation = new Conversation((endedReply) => {
      if (endedReply) this.view.keepParts(endedReply)
      this.publisher?.publishNextFrame()
    })
    this.view = new View(this.conversation)
    this.view.setPrices(prices)
    this.inputs = new Inputs(agent, this.conversation)
    this.reader = new HistoryReader(agent, this.conversation)
    this.sync = new Sync(agent, this.conversation, this.reader)
    this.#ensemble = agent.join?.(this)
    this.reader.read()
    this.follower = new AgentFollower(this)
    this.publisher = new Publisher(() => this.#ensemble?.draw(this.#state()) ?? this.#state())
    agent.runScope.followers.add(this.follower)
    agent.runScope.watchers++
    agent.runScope.steering.listeners.add(() => this.publish())
  }

  get status(): ChatStatus {
    if (this.follower.status) return this.follower.status
    return this.remote?.activity?.status ?? (this.run || this.remote ? STREAMING : this.#rest)
  }

  /** Whether this tab has a run, whoever started it. */
  get isRunning(): boolean {
    return !!this.run || this.agent.isInvoking
  }

  publish(): void {
    this.publisher.publish()
    this.tabs?.share()
  }

  /** Starts the agent and reads the conversation, unless that has been done. It does not wait for another tab's run. */
  async load(): Promise<void> {
    if (this.#rest.type !== 'loading') return
    if (this.agent.isInvoking && !this.run) return this.follower.joinLate()
    const failure = await this.#start().then(() => this.#look(), toError)
    if (this.#rest.type === 'loading' && !this.isRunning && !this.remote) this.#takeRest(failure)
  }

  /** Has the store run the agent, and resolves when that run and those that follow from it have ended. */
  begin(job: Job): Promise<void> {
    const controller = new AbortController()
    this.run = { controller, ended: this.#drive(job, controller.signal) }
    this.publish()
    return this.run.ended
  }

  /** Changes the conversation without a run. A failure shows in the status. */
  async change(work?: () => unknown): Promise<void> {
    let hasMoved = false
    const failure = await this.#underLock(new AbortController().signal, async () => {
      const { leaf } = this.conversation.transcript
      await work?.()
      hasMoved = leaf !== this.conversation.transcript.leaf
    })
    if (this.isRunning) return this.publish()
    // Queuing changes nothing about how the last run ended.
    const kept = hasMoved ? undefined : this.#rest
    this.#takeRest(
      failure ?? (kept?.type === 'failed' ? kept.error : undefined),
      kept?.type === 'idle' ? kept.result : undefined,
    )
  }

  /** Goes on from an invocation that has ended, or takes stock if nothing follows. */
  finish(failure: Error | undefined, result: AgentResult | undefined, isStopped: boolean): Promise<void> | undefined {
    if (this.#ensemble) [failure, result] = this.#ensemble.outcome(failure)
    const next =
      failure || isStopped ? undefined : this.#director.next(!!result && (!!this.#ensemble || isWhole(result)))
    if (next) return this.begin(next)
    this.inputs.cut(failure ? 'failed' : 'stopped')
    this.#takeRestAndStore(failure, result)
    return undefined
  }

  /** Shows a snapshot that the app has loaded, and stores it. */
  followRestore(): void {
    const isUnsaved = this.sync.followRestore()
    this.publish()
    if (this.isRunning || this.#rest.type === 'loading') return
    this.#takeRest(undefined)
    if (isUnsaved) void this.change()
  }

  /** Listens to other tabs from now on. It comes before reading, so that nothing falls between the two. */
  #connect(): void {
    const { stored } = this.sync
    this.tabs ??=
      stored &&
      new Tabs(stored, this.conversation, {
        activity: () => {
          const { open: approvals, replyId } = this.approvals
          return { status: this.status, approvals, replyId, steering: this.agent.runScope.steering.waiting }
        },
        refresh: () => void this.refresh(),
        follow: (activity) => {
          this.sync.hasHearsay = true
          this.#noteRemote(activity)
        },
        serve: (request) => this.#director.serve(request),
      })
  }

  /** Takes the locks and catches up. By then no other tab is running. */
  async acquire(isInvocation = false): Promise<Release> {
    this.#connect()
    const release = await this.sync.acquire(isInvocation, () => this.#noteRemote())
    this.#endRemote()
    return release
  }

  async #drive(job: Job, signal: AbortSignal): Promise<void> {
    let result: AgentResult | undefined
    const failure = await this.#underLock(signal, async () => {
      const starting = job(signal)
      const events = starting instanceof Promise ? await this.#unlessStopped(starting, signal) : starting
      if (events) result = await drain(events)
    })
    this.run = undefined
    return this.finish(failure, result, signal.aborted)
  }

  /** Runs `work` once this tab may write, stores what came of it, and gives the error of either. */
  async #underLock(signal: AbortSignal, work: () => Promise<void>): Promise<Error | undefined> {
    const earlier = this.#lastTask
    let done!: () => void
    this.#lastTask = new Promise<void>((resolve) => (done = resolve))
    this.agent.runScope.grace.abandonLeftovers()
    const acquiring = (async () => {
      await this.#start()
      await earlier
      const release = await this.acquire()
      while (this.agent.isInvoking) await this.follower.released()
      return release
    })()
    const finishing = async (release: Release, ending: 'stopped' | 'failed') => {
      // A late one must leave alone the run that has begun since.
      if (!this.agent.isInvoking) {
        this.reader.settle(ending)
        this.sync.close()
      }
      await this.inputs.handOn()
      await this.sync.save()
      await release()
      this.tabs?.announce()
    }

    let failure: Error | undefined
    try {
      const release = await this.#unlessStopped(acquiring, signal)
      if (!release) {
        acquiring.then((late) => late()).catch(() => {})
        return undefined
      }
      try {
        this.inputs.fileCut()
        void this.inputs.handOn()
        await work()
      } catch (error) {
        failure = toError(error)
      }
      await this.#unlessStopped(finishing(release, failure ? 'failed' : 'stopped'), signal)
      failure ??= this.sync.failure
    } catch (error) {
      failure ??= toError(error)
    } finally {
      done()
    }
    return failure instanceof CancelledError && signal.aborted ? undefined : failure
  }

  /** Waits outside an invocation as the agent does within one: after a stop, only briefly. */
  async #unlessStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
    const grace = new Grace()
    const start = () => grace.start()
    if (signal.aborted) start()
    signal.addEventListener('abort', start)
    const waited = grace.wait<T | undefined>(work, () => void this.agent.runScope.grace.abandon())
    return waited.finally(() => signal.removeEventListener('abort', start))
  }

  /** The session is restored after the plugins have started, so one that fails or hangs would hide the chat. */
  async #start(): Promise<void> {
    if (this.#hasStarted) return
    let drawn: Promise<void> | undefined
    // Starting reports what is wrong with the storage.
    const draw = () => (drawn ??= this.sync.draw().catch(() => {}))
    const timer = setTimeout(draw, SLOW_START_MS)
    try {
      await this.agent.initialize()
      this.#hasStarted = true
    } catch (error) {
      // The chat comes with the error, unless the storage is slow too.
      await Promise.race([draw(), new Promise((resolve) => setTimeout(resolve, SLOW_START_MS))])
      throw error
    } finally {
      clearTimeout(timer)
    }
    // A stop did not wait for this.
    if (this.#rest.type === 'idle' && !this.run) void this.refresh()
  }

  /** Reads what is stored, and follows the run of another tab if there is one. Gives what went wrong. */
  async #look(): Promise<Error | undefined> {
    try {
      this.#connect()
      await this.sync.look()
      if (this.sync.mayWrite) return undefined
      if (this.conversation.transcript.isOpen && !this.remote) {
        // A run is going on or was cut off, and only the lock tells which.
        await new Promise((resolve, reject) =>
          this.sync.outwait(() => resolve(this.#noteRemote())).then(resolve, reject),
        )
      }
      this.tabs?.join(this.sync.watch())
      return undefined
    } catch (error) {
      // A transcript that cannot be opened must not hide the history.
      if (!this.sync.isLoaded) this.reader.read()
      return error instanceof CancelledError ? undefined : toError(error)
    }
  }

  /** Catches up without the lock, unless this tab has it. */
  async refresh(): Promise<void> {
    const [{ version }, { checkpoint }] = [this.conversation, this.agent.runScope]
    const failure = await this.#look()
    const hasNews = failure || version !== this.conversation.version || checkpoint !== this.agent.runScope.checkpoint
    if (hasNews && !this.isRunning && !this.remote) this.#takeRestAndStore(failure)
  }

  #noteRemote(activity?: Activity): void {
    if (this.sync.mayWrite) return
    if (!this.remote) {
      const ended = this.sync.outwait().then(() => undefined, toError)
      const remote = {
        ended: ended.then((failure) => {
          if (this.remote !== remote) return
          this.#endRemote()
          if (!this.isRunning) this.#takeRestAndStore(failure)
        }),
      }
      this.remote = remote
    }
    if (activity) this.remote.activity = activity
    this.publish()
  }

  #endRemote(): void {
    if (!this.remote) return
    this.remote = undefined
    this.tabs?.leave()
    this.conversation.apply({ reply: null })
  }

  /** With no failure to show, there is no `retry()` to store what only this tab has. */
  #takeRestAndStore(failure: Error | undefined, result?: AgentResult): void {
    this.#takeRest(failure, result)
    if ((this.inputs.areHeld || this.sync.hasUnstored) && this.#hasStarted && !failure) void this.change()
  }

  #takeRest(failure: Error | undefined, result?: AgentResult): void {
    this.approvals.dropAnswers()
    this.approvals.read(this.agent)
    if (failure) this.#rest = { type: 'failed', error: failure }
    else if (this.approvals.open.length > 0) this.#rest = { type: 'paused' }
    else this.#rest = this.agent.unfinished ? { type: 'unfinished' } : { type: 'idle', result }
    this.publish()
  }

  #state(): ChatState {
    const { view, inputs, remote, status } = this
    const approvals = remote ? (remote.activity?.approvals ?? NONE) : this.approvals.open
    const reply = view.reply(approvals)
    // Input that waits for another tab's run comes after that run's reply.
    const isOvertaken = remote && inputs.unsent.length > 0
    return {
      messages: view.messages(inputs.unsent, isOvertaken ? reply : undefined),
      reply: isOvertaken ? undefined : reply,
      approvals,
      output: view.output(inputs.unsent),
      queued: view.queued(inputs.waiting(remote?.activity?.steering)),
      usage: view.usage,
      status,
      busy: ['streaming', 'retrying', 'offline'].includes(status.type),
    }
  }
}
