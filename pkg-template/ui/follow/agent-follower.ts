import type { Agent } from '../../agent/agent.js'
import type { Usage } from '../../content/usage.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { AgentResult } from '../../contract/result.js'
import type { Release } from '../../session/lock.js'
import type { Follower } from '../../state/follower.js'
import type { Approvals } from '../approvals.js'
import type { Conversation } from '../conversation.js'
import type { Inputs } from '../inputs.js'
import type { Sync } from '../sync.js'
import type { Tabs } from '../tabs/tabs.js'
import type { ChatStatus } from '../types.js'
import type { HistoryReader } from './history-reader.js'
import { RunRecorder, STREAMING } from './run-recorder.js'

/** What the follower needs of its `Chat`. */
interface ChatHost {
  readonly agent: Agent
  readonly conversation: Conversation
  readonly approvals: Approvals
  readonly inputs: Inputs
  readonly reader: HistoryReader
  readonly sync: Sync
  readonly tabs: Tabs | undefined
  readonly others: { acquire(isInvocation?: boolean): Promise<Release> }
  readonly publisher: { publishNextFrame(): void }
  readonly status: ChatStatus
  /** Set if the store has started the invocation, and so takes stock after it. */
  readonly run: object | undefined
  publish(): void
  load(): Promise<void>
  finish(failure: Error | undefined, result: AgentResult | undefined, isStopped: boolean): unknown
  followRestore(): void
}

interface Invocation {
  joined: Promise<Release>
  /** Absent until the tab has caught up. */
  recorder?: RunRecorder
  /** Other tabs are told once its first step is stored. */
  isAnnounced?: boolean
  isOver?: boolean
}

/** Records every invocation of the agent in the chat, whoever started it. */
export class AgentFollower implements Follower<AgentStreamEvent> {
  /** Whether the last invocation had nothing left to ask the model. */
  hadEnded = false
  readonly #chat: ChatHost
  readonly #onRelease: (() => void)[] = []
  #invocation: Invocation | undefined
  #hasStarted = false

  constructor(chat: ChatHost) {
    this.#chat = chat
  }

  /** Undefined unless an invocation is being followed. */
  get status(): ChatStatus | undefined {
    return this.#invocation?.recorder?.status ?? (this.#invocation || this.#hasStarted ? STREAMING : undefined)
  }

  /** Resolves when the agent's invocation is over. */
  released(): Promise<void> {
    return new Promise((resolve) => this.#onRelease.push(resolve))
  }

  /** For a store that is first used during an invocation. If it cannot join, the invocation's end says why. */
  async joinLate(): Promise<void> {
    const { agent } = this.#chat
    await agent
      .initialize()
      .then(() => (agent.isInvoking ? this.begin() : undefined))
      .catch(() => {})
  }

  start(): void {
    this.#hasStarted = true
    this.#chat.publish()
  }

  async begin(): Promise<void> {
    if (!this.#invocation) {
      const invocation = {} as Invocation
      this.#invocation = invocation
      invocation.joined = this.#join(invocation)
      this.#chat.publish()
    }
    await this.#invocation.joined
  }

  show(event: AgentStreamEvent): void {
    const { agent, approvals, inputs, publisher, tabs } = this.#chat
    const recorder = this.#invocation?.recorder
    if (!recorder) return
    if (event.type === 'modelStreamUpdateEvent') {
      recorder.writer.show(event)
      return
    }
    if (event.type === 'beforeInvocationEvent') approvals.read(agent)
    if (event.type === 'beforeToolsEvent') recorder.reopenTurn(approvals.open)
    this.#storingSteps(event, () => recorder.show(event))
    if (event.type === 'messageAddedEvent') void inputs.handOn()
    // A tool turn enters the history with no step of its own.
    if (event.type === 'beforeModelCallEvent') void this.record()
    publisher.publishNextFrame()
    tabs?.share()
  }

  showDelegate(event: AgentStreamEvent): void {
    this.#storingSteps(event, () => this.#invocation?.recorder?.children.show(event))
  }

  showHelper(event: AgentStreamEvent): void {
    const recorder = this.#invocation?.recorder
    const before = recorder?.status
    recorder?.noteWait(event)
    if (recorder?.status !== before) this.#chat.publish()
  }

  spend(usage: Usage, model: string | undefined): void {
    this.#invocation?.recorder?.spend(usage, model)
  }

  spendApart(usage: Usage, model: string | undefined): void {
    const chat = this.#chat
    if (this.#invocation?.recorder?.isClosed === false) {
      chat.reader.spend(usage, model)
      return
    }
    const count = async (release: Release) => {
      chat.reader.spend(usage, model)
      chat.publish()
      await chat.sync.save()
      await release()
    }
    // A storage that fails is reported by the next run.
    chat.others
      .acquire()
      .then(count)
      .catch(() => {})
  }

  async record(): Promise<void> {
    const { reader, sync, tabs } = this.#chat
    const invocation = this.#invocation
    if (!invocation?.recorder) return
    reader.readTurn()
    // A plain session is saved when its run ends, and so is its transcript.
    if (sync.stored?.session.isDurable) await sync.save()
    if (!invocation.isAnnounced) tabs?.announce('changed')
    invocation.isAnnounced = true
  }

  async end(failure: Error | undefined): Promise<void> {
    if (this.#close(failure)) await this.#chat.sync.save()
  }

  release(failure: Error | undefined): void {
    const chat = this.#chat
    const invocation = this.#invocation
    const result = invocation?.recorder?.result
    const isUnsaved = this.#close(failure)
    this.#invocation = undefined
    this.#hasStarted = false
    chat.tabs?.endRun()
    if (invocation) invocation.isOver = true
    const unlock = async (release: Release) => {
      if (isUnsaved) await chat.sync.save()
      await release()
    }
    invocation?.joined.then(unlock).catch(() => {})
    for (const resolve of this.#onRelease.splice(0)) resolve()
    if (chat.run) return
    // One that the store never saw begin may still have changed the history.
    if (!invocation && !failure && chat.status.type === 'loading') void chat.load()
    else void chat.finish(failure ?? chat.sync.failure, result, false)
  }

  reload(): void {
    const { agent, sync } = this.#chat
    const isStarting = agent.sessionManager && !sync.isLoaded
    const isCatchingUp = agent.isInvoking && !this.#invocation?.recorder
    if (!sync.history.noteLoad(!isStarting && !isCatchingUp)) return
    // A session sets the checkpoint after it has loaded the snapshot.
    queueMicrotask(() => this.#chat.followRestore())
  }

  append(): void {
    const { agent, reader, sync } = this.#chat
    if (sync.isLoaded || !agent.sessionManager) reader.read()
    this.#chat.publish()
  }

  /** A child's message is no step of this agent's run, and would wait for the next one to be stored. */
  #storingSteps(event: AgentStreamEvent, show: () => void): void {
    const { agent, conversation } = this.#chat
    const { version } = conversation
    show()
    const isChilds = event.type === 'toolStreamUpdateEvent' || event.agent !== agent
    if (isChilds && version !== conversation.version) void this.record()
  }

  async #join(invocation: Invocation): Promise<Release> {
    const chat = this.#chat
    const { agent, conversation, reader, sync } = chat
    const release = await chat.others.acquire(true)
    if (invocation.isOver) return release
    chat.tabs?.beginRun()
    reader.read()
    const { id, run } = conversation.transcript.leaf.entry
    // The agent has the checkpoint now, and a second start from the same one would repeat tools.
    if (run) conversation.make({ set: { id, run: null } })
    conversation.make({ open: true })
    invocation.recorder = new RunRecorder(
      agent,
      conversation,
      reader,
      (message) => sync.redact(message),
      () => chat.publish(),
    )
    return release
  }

  /** False if there is nothing to close, or no longer. */
  #close(failure: Error | undefined): boolean {
    const recorder = this.#invocation?.recorder
    if (!recorder || recorder.isClosed) return false
    recorder.end(!!failure)
    this.hadEnded = recorder.hasEnded
    this.#chat.approvals.read(this.#chat.agent)
    this.#chat.sync.history.close()
    return true
  }
}
