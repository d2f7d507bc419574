import type { StoredConversation } from '../../session/conversation.js'
import type { Wait } from '../../session/records.js'
import { type Conversation, isChange } from '../conversation.js'
import { carryOver } from '../follow/branches.js'
import { Transcript } from '../transcript/transcript.js'
import { TranscriptLog } from './log.js'

/** Keeps a conversation's transcript and its files the same. `Sync` says when, and holds the lock for a write. */
export class StoredTranscript {
  readonly session: StoredConversation
  readonly log: TranscriptLog
  /** The ids of the entries and the queued input that this tab has made since it last stored everything. */
  readonly unstored = new Set<string>()
  /** The transcript holds changes that another tab has sent, and may never have stored. */
  hasHearsay = false
  /** The last reading found the transcript that this tab knew, so the conversation has not been deleted. */
  isContinued = false
  readonly #conversation: Conversation

  constructor(session: StoredConversation, conversation: Conversation, wait: Wait) {
    this.session = session
    this.log = new TranscriptLog(session, wait)
    this.#conversation = conversation
    conversation.onMake.add((update) => {
      if (!isChange(update)) return
      this.log.unsaved.push(update)
      // One with no time was read from the history, and will be again.
      if ('add' in update && update.add.createdAt) this.unstored.add(update.add.id)
      if ('queue' in update) this.unstored.add(update.queue.trackingId)
    })
    session.onDeleted.add(() => {
      this.log.forget()
      this.unstored.clear()
      conversation.transcript = new Transcript()
    })
  }

  /** Whether the tab that ran may have died before it stored all that it said. A third may have closed the transcript since. */
  get mayShowLostSteps(): boolean {
    if (!this.hasHearsay) return false
    const { isOpen, nodes } = this.#conversation.transcript
    return isOpen || [...nodes.values()].some(({ entry }) => entry.createdAt && !this.log.added.has(entry.id))
  }

  /** Reads all the files, or those that are new. Says whether it has read any. What only this tab has is kept. */
  async read(isWhole: boolean): Promise<boolean> {
    const { log } = this
    const conversation = this.#conversation
    const [id, known] = [log.id, conversation.transcript]
    const transcript = await (isWhole ? log.readAll() : log.readNews(known))
    this.isContinued = !!id && id === log.id
    if (transcript) conversation.transcript = transcript
    if (conversation.transcript !== known) {
      const unstored = new Set(this.unstored)
      this.unstored.clear()
      // Under another id, the conversation has been deleted.
      if ((id ?? log.id) === log.id) carryOver(known, unstored, conversation)
    }
    return !!transcript
  }

  async write(): Promise<void> {
    const { log, session } = this
    // A plain session is deleted without the lock.
    if (!session.isDurable && !log.isSaved) {
      await log.checkStillStored()
      if (log.length === 0 && (await session.isDeleted())) return
    }
    await log.write(this.#conversation.transcript)
    if (log.isSaved) this.unstored.clear()
  }
}
