import type { Agent } from '../agent/agent.js'
import { CancelledError, toError } from '../base/errors.js'
import type { Message } from '../content/message.js'
import type { StoredConversation } from '../session/conversation.js'
import { type Conversation, isChange } from './conversation.js'
import { align, carryOver, giveBranch, isAtLeaf, leaveFor, rewordedIn } from './follow/branches.js'
import type { HistoryReader } from './follow/history-reader.js'
import { TranscriptLog } from './stored/log.js'
import { TabLock } from './tabs/lock.js'
import { type Node, Transcript } from './transcript/transcript.js'

export type Release = () => Promise<void>

/** A session that has keys, and so a stored transcript. */
export interface Stored {
  session: StoredConversation
  log: TranscriptLog
  /** Runs of a plain session take it too. It is taken after the session's own, if both are. */
  lock: TabLock
}

/**
 * Keeps three things in step: the transcript, its stored form, and the agent. Each may have been changed by someone
 * else: another tab, a run with no store, a snapshot that was loaded, or a cut between two writes.
 */
export class Sync {
  /** Why the transcript is not stored. It stays in memory, and goes with the next save. */
  failure: Error | undefined
  /** Whether what is stored has been read. */
  isLoaded = false
  /** The transcript holds changes that another tab has sent, and may never have stored. */
  hasHearsay = false
  readonly #agent: Agent
  readonly #conversation: Conversation
  readonly #reader: HistoryReader
  #stored: Stored | undefined
  /** This tab has had the lock since it last caught up. */
  #isCurrent = false
  /** Steps have been read that the agent may not have caught up with. */
  #hasMoved = false
  #writers = 0
  #catchUps = 0
  #reloads = 0
  /** How the agent's history has been replaced since the transcript was last brought to it. */
  #reload: 'caught up' | 'restored' | undefined
  /** The agent holds what only the transcript has stored. */
  #isAgentUnsaved = false
  /** The agent holds a snapshot that the app has loaded, and that is not stored yet. */
  #isRestoreUnsaved = false
  #queue: Promise<unknown> = Promise.resolve()
  #turnsBegun = 0
  /** The ids of the entries and the queued input that this tab has made since it last stored everything. */
  readonly #unstored = new Set<string>()
  #turnsEnded = 0

  constructor(agent: Agent, conversation: Conversation, reader: HistoryReader) {
    this.#agent = agent
    this.#conversation = conversation
    this.#reader = reader
    conversation.onMake.add((update) => {
      if (!this.#stored || !isChange(update)) return
      this.#stored.log.unsaved.push(update)
      // One with no time was read from the history, and will be again.
      if ('add' in update && update.add.createdAt) this.#unstored.add(update.add.id)
      if ('queue' in update) this.#unstored.add(update.queue.trackingId)
    })
  }

  get stored(): Stored | undefined {
    const session = this.#stored ? undefined : this.#agent.sessionManager?.conversationOf(this.#agent)
    if (!session) return this.#stored
    const log = this.#newLog(session)
    const lock = new TabLock(`${session.address}transcript`, () => {
      this.#isCurrent = false
    })
    session.onDeleted.add(() => {
      log.forget()
      this.#unstored.clear()
      this.isLoaded = this.#isCurrent = this.#isAgentUnsaved = this.#isRestoreUnsaved = false
      this.#conversation.transcript = new Transcript()
    })
    this.#stored = { session, log, lock }
    return this.#stored
  }

  /** Whether this tab has the lock and has caught up, so that it may change the transcript. */
  get mayWrite(): boolean {
    return this.#writers > 0
  }

  /** Whether something that was said is in this tab alone. */
  get hasUnstored(): boolean {
    return this.#unstored.size > 0
  }

  /** Gives a check that the storage has not been used since now, and is not being used. */
  watch(): () => boolean {
    const ended = this.#turnsEnded
    return () => this.#turnsBegun === ended && !this.mayWrite
  }

  /** Shows what is stored while the agent cannot start. */
  async draw(): Promise<void> {
    const transcript = this.stored ? await this.#newLog(this.stored.session).readAll() : new Transcript()
    const history = await this.#agent.sessionManager?.storedMessages(this.#agent)
    if (this.isLoaded || !history) return
    this.#conversation.transcript = transcript
    this.#reader.read(history)
  }

  /** Reads what other tabs have stored. If that leaves the transcript open, `outwait` has to follow. */
  look(): Promise<unknown> {
    return this.#inTurn(async () => {
      if (this.mayWrite) return
      await this.#readLog()
      if (!this.#conversation.transcript.isOpen) await this.#catchUpAgent()
    })
  }

  /** Waits until no other tab is running the conversation, and takes stock. If one is, `onWait` is called first. */
  async outwait(onWait?: () => void): Promise<void> {
    const release = await this.stored?.lock.hold(onWait)
    await this.#inTurn(async () => this.mayWrite || this.#catchUp()).finally(release)
  }

  /** Waits for the locks, and catches up. An invocation has the session's lock already. */
  async acquire(isInvocation: boolean, onWait: () => void): Promise<Release> {
    const releases: (() => unknown)[] = []
    const release = async () => {
      for (const next of releases.splice(0)) await next()
    }
    try {
      const { stored } = this
      if (stored && !isInvocation) releases.unshift(await this.#catchingUp(() => hold(stored.session)))
      const unlock = await stored?.lock.hold(onWait)
      // A late write must not land on another tab's.
      releases.unshift(() => {
        const writing = stored?.log.writing ?? []
        if (writing.length > 0) Promise.all(writing).then(unlock)
        else unlock?.()
      })
      await this.#inTurn(async () => {
        await this.#catchUp()
        this.#writers++
        releases.unshift(() => this.#writers--)
      })
      if (this.#isAgentUnsaved) await this.#saveAgent()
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
    const { log, session } = stored
    try {
      await this.#inTurn(async () => {
        if (!this.#isCurrent) return
        if (!session.isDurable && !log.isSaved) {
          await log.checkStillStored()
          if (log.length === 0 && (await session.isDeleted())) return
        }
        await log.write(this.#conversation.transcript)
        if (log.isSaved) this.#unstored.clear()
      })
      this.failure = undefined
    } catch (error) {
      if (!(error instanceof CancelledError)) this.failure = toError(error)
    }
  }

  /** Makes the branch that ends at `node` the agent's, with `run` as its checkpoint. `extend` may add to it. */
  async goTo(node: Node, run: unknown, extend?: () => void): Promise<void> {
    const conversation = this.#conversation
    conversation.make({ open: true })
    leaveFor(this.#agent, conversation, node)
    giveBranch(this.#agent, conversation.transcript, run)
    extend?.()
    this.#isAgentUnsaved = true
    // The transcript first: while it is open, it is what a reload goes by.
    await this.save()
    await this.#saveAgent()
  }

  /** Says that the session has all that the transcript has, if it does. */
  close(): void {
    const isAhead = this.#isAgentUnsaved || this.#agent.runScope.saveAgain
    if (this.#conversation.transcript.isOpen && !isAhead) this.#conversation.make({ open: false })
  }

  /** Replaces one of the agent's messages, and has the old one taken out of storage. */
  redact(message: Message): void {
    const entry = this.#conversation.transcript.holderOf(message.trackingId)?.entry
    const field = (['message', 'results'] as const).find((name) => entry?.[name]?.trackingId === message.trackingId)
    if (!entry || !field) return
    this.#conversation.make({ set: { id: entry.id, [field]: message } })
    if (this.#stored) this.#stored.log.mustRewrite = true
    void this.save()
  }

  /** A snapshot was loaded into the agent. Says whether that was the app's doing, and not its session's. */
  noteReload(isStarting: boolean): boolean {
    this.#reloads++
    const isRestore = !isStarting && this.#catchUps === 0 && (this.isLoaded || !this.#agent.sessionManager)
    if (this.#reload !== 'restored') this.#reload = isRestore ? 'restored' : 'caught up'
    return isRestore
  }

  /** Follows a snapshot that the app has loaded. Says whether there is anything to store. */
  followRestore(): boolean {
    const { version } = this.#conversation
    if (this.#reload === 'restored') this.#reconcile()
    if (version !== this.#conversation.version) this.#isAgentUnsaved = this.#isRestoreUnsaved = true
    return this.#isAgentUnsaved && !!this.#agent.sessionManager
  }

  async #catchUp(): Promise<void> {
    if (!this.#isCurrent) {
      await this.#readLog()
      if (this.hasHearsay && this.#mayHoldUnstored()) await this.#readLog(true)
      this.hasHearsay = false
      await this.#catchUpAgent()
      this.#isCurrent = true
    } else if (this.#reload) this.#reconcile()
  }

  /** Whether the tab that ran may have died before it stored all that it said. A third may have closed the transcript since. */
  #mayHoldUnstored(): boolean {
    const { isOpen, nodes } = this.#conversation.transcript
    return isOpen || [...nodes.values()].some(({ entry }) => entry.createdAt && !this.#stored?.log.added.has(entry.id))
  }

  async #readLog(isWhole = !this.isLoaded): Promise<void> {
    const log = this.stored?.log
    const conversation = this.#conversation
    // What a session holds replaces the messages that the agent was made with.
    const blank = isWhole && this.#agent.sessionManager ? new Transcript() : undefined
    const [id, known] = [log?.id, conversation.transcript]
    const transcript = log ? await (isWhole ? log.readAll() : log.readNews(conversation.transcript)) : blank
    if (transcript) conversation.transcript = transcript
    if (conversation.transcript !== known) {
      const unstored = new Set(this.#unstored)
      this.#unstored.clear()
      // Under another id, the conversation has been deleted.
      if ((id ?? log?.id) === log?.id) carryOver(known, unstored, conversation)
    }
    if (transcript || !this.isLoaded) this.#reload ??= 'caught up'
    if (transcript && log?.length) this.#hasMoved ||= this.isLoaded || this.#wasOvertakenAtStart()
    this.isLoaded = true
  }

  /** Whether the agent holds only what its session gave it, and the transcript has gone on from there. */
  #wasOvertakenAtStart(): boolean {
    const isUntouched = this.#reloads === 1 || this.#agent.messages.length === 0
    return isUntouched && !isAtLeaf(this.#agent, this.#conversation.transcript)
  }

  async #catchUpAgent(): Promise<void> {
    const [agent, session] = [this.#agent, this.#stored?.session]
    await this.#catchingUp(async () => {
      await session?.catchUp()
      if (!this.isLoaded) await this.#readLog()
      // A plain session reads nothing by itself, so only the transcript tells that another tab has added to it.
      const isBehind = this.#hasMoved && this.#reload !== 'restored' && !this.#isRestoreUnsaved
      if (session && !session.isDurable && isBehind) await agent.sessionManager?.restoreSnapshot({ target: agent })
    })
    this.#hasMoved = false
    if (this.#reload) this.#reconcile()
  }

  #reconcile(): void {
    const [agent, reader] = [this.#agent, this.#reader]
    const isRestored = this.#reload === 'restored'
    this.#reload = undefined
    const isDurable = !!this.#stored?.session.isDurable
    if (align(agent, this.#conversation, reader.countKnown(), { isRestored, isDurable })) this.#isAgentUnsaved = true
    if (!isRestored) for (const message of rewordedIn(agent, this.#conversation.transcript)) this.redact(message)
    reader.read()
    if (!reader.witness) reader.settle('stopped')
  }

  #newLog({ storage, folder }: StoredConversation): TranscriptLog {
    return new TranscriptLog(storage, folder, (call) => this.#agent.runScope.grace.unlessAbandoned(call))
  }

  async #saveAgent(): Promise<void> {
    await this.#agent.sessionManager?.saveSnapshot({ target: this.#agent, isLatest: true })
    this.#isAgentUnsaved = this.#isRestoreUnsaved = false
  }

  async #catchingUp<T>(work: () => Promise<T>): Promise<T> {
    this.#catchUps++
    return work().finally(() => this.#catchUps--)
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    this.#turnsBegun++
    const done = this.#queue.then(work).finally(() => this.#turnsEnded++)
    this.#queue = done.catch(() => {})
    return done
  }
}

/** The session's lock, until the function that this gives is called. */
function hold(session: StoredConversation): Promise<Release> {
  return new Promise((resolve, reject) => {
    const work = () =>
      new Promise<void>((letGo) =>
        resolve(() => {
          letGo()
          return ended
        }),
      )
    const ended = session.withLock(work, { wait: true })
    ended.catch(reject)
  })
}
