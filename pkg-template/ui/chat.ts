import type { Agent } from '../agent/agent.js'
import { toError } from '../base/errors.js'
import { drain } from '../base/streams.js'
import type { AgentStreamEvent } from '../contract/events.js'
import { type AgentResult, isWhole } from '../contract/result.js'
import { Approvals } from './approvals.js'
import { Conversation } from './conversation.js'
import type { Ensemble, StandIn } from './ensemble.js'
import { AgentFollower } from './follow/agent-follower.js'
import { HistoryReader } from './follow/history-reader.js'
import { STREAMING } from './follow/run-recorder.js'
import { Inputs } from './inputs.js'
import { Publisher } from './publisher.js'
import { startAgent } from './startup.js'
import { Sync } from './sync.js'
import type { Activity, Request } from './tabs/notes.js'
import { OtherTabs, type RemoteRun } from './tabs/others.js'
import type { Tabs } from './tabs/tabs.js'
import { Tasks } from './tasks.js'
import type { ChatState, ChatStatus, Prices } from './types.js'
import { View } from './view.js'

type Events = AsyncGenerator<AgentStreamEvent, AgentResult, undefined>

/** Runs under the lock, after catching up. It gives the invocation to drive, unless there turns out to be nothing to do. */
export type Job = (signal: AbortSignal) => Events | undefined | Promise<Events | undefined>

/** What the actions decide and a run's end needs. */
export interface Director {
  /** What follows a run that was not stopped and did not fail. */
  next(hasEndedWell: boolean): Job | undefined
  /** Does what another tab has asked of this one's run. */
  serve: (request: Request) => Promise<void>
}

const NONE = [] as const

/**
 * One conversation in one tab: who is running it, and the state that a page draws. `Actions` says what to run.
 *
 * It is run by the store (`run`), by the app (which only `follower` knows), by another tab (`remote`), or by nobody.
 */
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
  readonly others: OtherTabs
  /** The run that the store has started. */
  run: { controller: AbortController; ended: Promise<void> } | undefined
  /** The status while nothing is running. */
  #rest: ChatStatus = { type: 'loading' }
  #hasStarted = false
  readonly #tasks = new Tasks(this)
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
    this.others = new OtherTabs(this, director.serve)
    this.#ensemble = agent.join?.(this)
    this.reader.read()
    this.follower = new AgentFollower(this)
    this.publisher = new Publisher(() => this.#ensemble?.draw(this.#state()) ?? this.#state(), !!agent.sessionManager)
    agent.runScope.followers.add(this.follower)
    agent.runScope.watchers++
    agent.runScope.steering.listeners.add(() => this.publish())
  }

  get tabs(): Tabs | undefined {
    return this.others.tabs
  }

  /** The run of another tab. */
  get remote(): RemoteRun | undefined {
    return this.others.run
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
    const failure = await this.start().then(() => this.others.look(), toError)
    if (this.#rest.type === 'loading' && !this.isRunning && !this.remote) this.#takeRest(failure)
  }

  /** Starts the agent, unless that has succeeded before. */
  async start(): Promise<void> {
    if (this.#hasStarted) return
    await startAgent(this.agent, this.sync)
    this.#hasStarted = true
    // A stop did not wait for this.
    if (this.#rest.type === 'idle' && !this.run) void this.refresh()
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
    const failure = await this.#tasks.run(new AbortController().signal, async () => {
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
    this.#tellRest()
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
    const isUnsaved = this.sync.history.followRestore()
    this.publish()
    if (this.isRunning || this.#rest.type === 'loading') return
    this.#takeRest(undefined)
    if (isUnsaved) void this.change()
  }

  /** Catches up without the lock, unless this tab has it. */
  async refresh(): Promise<void> {
    const [{ version }, { checkpoint }] = [this.conversation, this.agent.runScope]
    const failure = await this.others.look()
    const hasNews = failure || version !== this.conversation.version || checkpoint !== this.agent.runScope.checkpoint
    if (hasNews) this.takeStock(failure)
  }

  /** Shows where another tab has left the conversation, unless a run is going on. */
  takeStock(failure: Error | undefined): void {
    if (!this.isRunning && !this.remote) this.#takeRestAndStore(failure)
  }

  /** What other tabs show of this one's run. */
  activity(): Activity {
    const { open: approvals, replyId } = this.approvals
    // Never the status at rest, which is the run before's, and holds what a channel cannot carry.
    const status = this.follower.status ?? STREAMING
    return { status, approvals, replyId, steering: this.agent.runScope.steering.waiting }
  }

  async #drive(job: Job, signal: AbortSignal): Promise<void> {
    let events: Events | undefined
    let result: AgentResult | undefined
    const failure = await this.#tasks.run(signal, async () => {
      const starting = job(signal)
      events = starting instanceof Promise ? await this.#tasks.unlessStopped(starting, signal) : starting
      if (events) result = await drain(events)
    })
    this.run = undefined
    await this.finish(failure, result, signal.aborted)
    if (!events) this.#tellRest()
  }

  #tellRest(): void {
    if (!this.isRunning && !this.remote) this.agent.runScope.followers.tell('rest', this.#rest.type)
  }

  /** With no failure to show, there is no `retry()` to store what only this tab has. */
  #takeRestAndStore(failure: Error | undefined, result?: AgentResult): void {
    this.#takeRest(failure, result)
    const { stored } = this.sync
    const isOnlyHere = this.inputs.areHeld || stored?.unstored.size || stored?.session.lacksSteering
    if (isOnlyHere && this.#hasStarted && !failure) void this.change()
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
