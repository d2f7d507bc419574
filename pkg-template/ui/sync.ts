import type { Agent } from '../agent/agent.js'
import { CancelledError, toError } from '../base/errors.js'
import { Turns } from '../base/turns.js'
import type { Message } from '../content/message.js'
import type { Release } from '../session/lock.js'
import type { Wait } from '../session/records.js'
import type { Conversation } from './conversation.js'
import type { HistoryReader } from './follow/history-reader.js'
import { HistorySync } from './follow/history-sync.js'
import { TranscriptLog } from './stored/log.js'
import { StoredTranscript } from './stored/stored-transcript.js'
import { TabLock } from './tabs/lock.js'
import { type Node, Transcript } from './transcript/transcript.js'

/**
 * Keeps three things in step: the transcript, its files, and the agent. Each may have been changed by someone else:
 * another tab, a run with no store, a snapshot that was loaded, or a cut between two writes.
 *
 * `stored` minds the files and `history` the agent. This puts their work in order, and holds the locks for it.
 */
export class Sync {
  readonly history: HistorySync
  /** Present once `open` has found a session whose storage has keys. */
  stored: StoredTranscript | undefined
  /** Why the transcript is not stored. It stays in memory, and goes with the next save. */
  failure: Error | undefined
  /** Whether what is stored has been read. */
  isLoaded = false
  /** This tab has had the lock since it last caught up. */
  #isCurrent = false
  /** Steps have been read since the session last was. */
  #hasNewSteps = false
  /** How many tasks have acquired it. */
  #writers = 0
  /** Runs of a plain session take it too. It is taken after the session's own, if both are. */
  #lock: TabLock | undefined
  readonly #turns = new Turns()
  readonly #agent: Agent
  readonly #conversation: Conversation
  readonly #reader: HistoryReader
  readonly #wait: Wait = (call) => this.#agent.runScope.grace.unlessAbandoned(call)

  constructor(agent: Agent, conversation: Conversation, reader: HistoryReader) {
    this.#agent = agent
    this.#conversation = conversation
    this.#reader = reader
    this.history = new HistorySync(agent, conversation, reader, (message) => this.redact(message))
  }

  /** Whether this tab has the lock and has caught up, so that it may change the transcript. */
  get mayWrite(): boolean {
    return this.#writers > 0
  }

  /** Finds where the transcript is stored. It throws if the agent's session has no storage. */
  open(): StoredTranscript | undefined {
    const session = this.stored ? undefined : this.#agent.sessionManager?.conversationOf(this.#agent)
    if (session) {
      this.stored = new StoredTranscript(session, this.#conversation, this.#wait)
      this.#lock = new TabLock(
        (wait) => session.lockBeside('transcript', wait),
        () => (this.#isCurrent = false),
      )
      session.onDeleted.add(() => {
        this.isLoaded = this.#isCurrent = false
        this.history.unsaved = undefined
      })
    }
    return this.stored
  }

  /** Gives a check that the storage has not been used since now, and is not being used. */
  watch(): () => boolean {
    const { last, pending } = this.#turns
    return () => pending === 0 && this.#turns.last === last && !this.mayWrite
  }

  /** Shows what is stored while the agent cannot start. */
  async draw(): Promise<void> {
    const session = this.open()?.session
    const transcript = session ? await new TranscriptLog(session, this.#wait).readAll() : new Transcript()
    const history = await this.#agent.sessionManager?.storedMessages(this.#agent)
    if (this.isLoaded || !history) return
    this.#conversation.transcript = transcript
    this.#reader.read(history)
  }

  /** Reads what other tabs have stored. If that leaves the transcript open, `outwait` has to follow. */
  look(): Promise<unknown> {
    return this.#turns.run(async () => {
      if (this.mayWrite) return
      await this.#readTranscript()
      // With no new step, a plain session's snapshot may be from the middle of a run.
      if (!this.#conversation.transcript.isOpen) await this.#readSession(this.#hasNewSteps)
    })
  }

  /** Resolves when no other tab has the lock. */
  async untilFree(): Promise<void> {
    const release = await this.#lock?.hold()
    release?.()
  }

  /** Waits until no other tab is running the conversation, and catches up. If one is, `onWait` is called first. */
  async outwait(onWait?: () => void): Promise<void> {
    const release = await this.#lock?.hold(onWait)
    await this.#turns.run(async () => this.mayWrite || this.#catchUp()).finally(release)
  }

  /** Waits for the locks, and catches up. An invocation has the session's lock already. */
  async acquire(isInvocation: boolean, onWait: () => void): Promise<Release> {
    const { stored, history } = this
    const releases: (() => unknown)[] = []
    const release = async () => {
      for (const next of releases.splice(0)) await next()
    }
    try {
      if (stored?.session.isDurable && !isInvocation) {
        releases.unshift(await history.readingSession(() => stored.session.hold({ wait: true })))
      }
      const unlock = await this.#lock?.hold(onWait)
      // A late write must not land on another tab's.
      releases.unshift(() => {
        const writing = stored?.log.writing ?? []
        if (writing.length > 0) Promise.all(writing).then(unlock)
        else unlock?.()
      })
      await this.#turns.run(async () => {
        await this.#catchUp()
        this.#writers++
        releases.unshift(() => this.#writers--)
      })
      if (history.unsaved) await history.save()
      return release
    } catch (error) {
      await release()
      throw error
    }
  }

  /** Stores what is new in the transcript. It never rejects: see `failure`. */
  async save(): Promise<void> {
    const { stored } = this
    if (!stored || !this.mayWrite) return
    try {
      await this.#turns.run(async () => this.#isCurrent && stored.write())
      this.failure = undefined
    } catch (error) {
      if (!(error instanceof CancelledError)) this.failure = toError(error)
    }
  }

  /** Makes the branch that ends at `node` the agent's, with `run` as its checkpoint. `extend` may add to it. */
  async goTo(node: Node, run: unknown, extend?: () => void): Promise<void> {
    this.history.goTo(node, run)
    extend?.()
    // The transcript first: while it is open, it is what a reload goes by.
    await this.save()
    await this.history.save()
  }

  /** Replaces one of the agent's messages, and has the old one taken out of storage. */
  redact(message: Message): void {
    const entry = this.#conversation.transcript.holderOf(message.trackingId)?.entry
    const field = (['message', 'results'] as const).find((name) => entry?.[name]?.trackingId === message.trackingId)
    if (!entry || !field) return
    this.#conversation.make({ set: { id: entry.id, [field]: message } })
    if (this.stored) this.stored.log.mustRewrite = true
    void this.save()
  }

  /** With the lock. Nobody else can have written while this tab has had it. */
  async #catchUp(): Promise<void> {
    const { stored } = this
    if (this.#isCurrent) return this.#reconcile()
    await this.#readTranscript()
    if (stored?.mayShowLostSteps) await this.#readTranscript(true)
    if (stored) stored.hasHearsay = false
    await this.#readSession(true)
    this.#isCurrent = true
  }

  async #readTranscript(isWhole = !this.isLoaded): Promise<void> {
    const { stored } = this
    const hasRead = await stored?.read(isWhole)
    // What a session holds replaces the messages that the agent was made with.
    if (!stored && isWhole && this.#agent.sessionManager) this.#conversation.transcript = new Transcript()
    if (hasRead || !this.isLoaded) this.history.noteRead(!this.isLoaded)
    this.isLoaded = true
    this.#hasNewSteps ||= !!hasRead
  }

  async #readSession(followsPlain: boolean): Promise<void> {
    const { session, isContinued } = this.stored ?? {}
    await this.history.readingSession(async () => {
      // First, since a plain session would take a branch that has none of its messages for a new conversation.
      if (followsPlain && isContinued) await this.history.catchUpPlain(session)
      await session?.catchUp()
      // It was found deleted, and another conversation may have begun in its place.
      if (!this.isLoaded) await this.#readTranscript()
      if (followsPlain && !isContinued) await this.history.catchUpPlain(session)
    })
    this.#hasNewSteps = false
    this.#reconcile()
  }

  #reconcile(): void {
    this.history.reconcile(!!this.stored?.session.isDurable)
  }
}
