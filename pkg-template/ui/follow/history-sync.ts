import type { Agent } from '../../agent/agent.js'
import { ConcurrentInvocationError } from '../../base/errors.js'
import type { Message } from '../../content/message.js'
import type { StoredConversation } from '../../session/conversation.js'
import type { Conversation } from '../conversation.js'
import type { Node } from '../transcript/transcript.js'
import { align, giveBranch, leaveFor, rewordedIn } from './branches.js'
import type { HistoryReader } from './history-reader.js'

/**
 * Keeps the agent's history and the branch that is shown the same. It notes which of the two has moved and why, since
 * that decides which gives way: a snapshot that the app has loaded outweighs all that is stored.
 */
export class HistorySync {
  /** What the agent holds and its session lacks: a branch of the transcript, or a snapshot of the app's. */
  unsaved: 'branch' | 'snapshot' | undefined
  /** Why the two have to be compared again: a reading of storage, or a snapshot of the app's. */
  #movedBy: 'storage' | 'app' | undefined
  /** How many snapshots the agent has loaded. The first is its session's, at its start. */
  #loads = 0
  /** The app may have loaded a snapshot before the store could see it. */
  #mayHoldAppSnapshot = false
  /** What another tab had saved when the app's snapshot outweighed it. */
  #outweighed: string | undefined
  /** While a session is being read, a snapshot that the agent loads is not the app's. */
  #sessionReads = 0
  readonly #agent: Agent
  readonly #conversation: Conversation
  readonly #reader: HistoryReader
  readonly #redact: (message: Message) => void

  constructor(agent: Agent, conversation: Conversation, reader: HistoryReader, redact: (message: Message) => void) {
    this.#agent = agent
    this.#conversation = conversation
    this.#reader = reader
    this.#redact = redact
  }

  /** The agent has loaded a snapshot. Says whether that was the app's doing, and not its session's. */
  noteLoad(mayBeApp: boolean): boolean {
    const isApp = mayBeApp && this.#sessionReads === 0
    this.#loads++
    this.#movedBy = isApp ? 'app' : (this.#movedBy ?? 'storage')
    return isApp
  }

  /** The transcript has been read. */
  noteRead(isFirst: boolean): void {
    this.#mayHoldAppSnapshot = isFirst && this.#loads !== 1 && this.#agent.messages.length > 0
    this.#movedBy ??= 'storage'
  }

  /** For a call that may load the session into the agent. */
  readingSession<T>(read: () => Promise<T>): Promise<T> {
    this.#sessionReads++
    return read().finally(() => this.#sessionReads--)
  }

  /** Has the agent load what other tabs have saved to a plain session. */
  async catchUpPlain(session: StoredConversation | undefined): Promise<void> {
    const target = this.#agent
    const version = await session?.othersVersion()
    if (this.#mayHoldAppSnapshot || this.#movedBy === 'app' || this.unsaved === 'snapshot') this.#outweighed = version
    this.#mayHoldAppSnapshot = false
    if (version && version !== this.#outweighed) await target.sessionManager?.restoreSnapshot({ target })
  }

  /** Brings the two together, if either has moved. */
  reconcile(isDurable: boolean): void {
    if (!this.#movedBy) return
    const [agent, conversation, reader] = [this.#agent, this.#conversation, this.#reader]
    const isRestored = this.#movedBy === 'app'
    this.#movedBy = undefined
    if (align(agent, conversation, reader.countKnown(), { isRestored, isDurable })) this.unsaved ??= 'branch'
    if (!isRestored) rewordedIn(agent, conversation.transcript).forEach(this.#redact)
    reader.read()
    if (!reader.witness) reader.settle('stopped')
  }

  /** Follows a snapshot that the app has loaded. Says whether there is anything to store. */
  followRestore(): boolean {
    const { version } = this.#conversation
    // Whether the session is durable counts only where the agent gives way.
    if (this.#movedBy === 'app') this.reconcile(false)
    if (version !== this.#conversation.version) this.unsaved = 'snapshot'
    return !!(this.unsaved && this.#agent.sessionManager)
  }

  /** Makes the branch that ends at `node` the agent's, with `run` as its checkpoint. */
  goTo(node: Node, run: unknown): void {
    const conversation = this.#conversation
    conversation.make({ open: true })
    leaveFor(this.#agent, conversation, node)
    giveBranch(this.#agent, conversation.transcript, run)
    this.unsaved ??= 'branch'
  }

  async save(): Promise<void> {
    const target = this.#agent
    await target.sessionManager?.saveSnapshot({ target, isLatest: true }).catch(async (error) => {
      // Removing a thread waits for no lock. The run that follows catches up with it, and tells the person.
      const isBehind = error instanceof ConcurrentInvocationError
      if (!(isBehind && (await target.sessionManager?.conversationOf(target)?.isDeleted()))) throw error
    })
    this.unsaved = undefined
  }

  /** Says in the transcript that the session has all that it has, if that is so. */
  close(): void {
    const isAhead = this.unsaved || this.#agent.runScope.saveAgain
    if (this.#conversation.transcript.isOpen && !isAhead) this.#conversation.make({ open: false })
  }
}
