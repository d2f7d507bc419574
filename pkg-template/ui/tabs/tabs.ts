import { randomUuid } from '../../base/uuid.js'
import { type Conversation, isChange, type Update } from '../conversation.js'
import { reuse } from '../parts.js'
import type { StoredTranscript } from '../stored/stored-transcript.js'
import { openChannel } from './channel.js'
import * as notes from './notes.js'

/** What the tab does with what it hears. */
export interface TabHost {
  /** That of this tab's run. */
  activity(): notes.Activity
  /** Another tab has stored more. */
  refresh(): void
  /** Resolves when no other tab has the lock. */
  untilFree(): Promise<void>
  /** Another tab is running the conversation, and has said how that is going. */
  follow(activity: notes.Activity): void
  serve(request: notes.Request): Promise<void>
}

/** This tab's run, as other tabs are told of it. */
interface SharedRun {
  /** The number of steps that were stored when it began. */
  base: number
  /** Its changes of the transcript, for a tab that joins late. */
  changes: Update[]
  /** Absent until a tab has asked, so that a lone tab sends nothing. */
  unsent?: Update[]
  activity?: notes.Activity
}

/**
 * One tab's end of the talk between the tabs of a conversation. It only makes them prompt: storage and the lock decide
 * what is true, so a note that is lost or late does no harm.
 */
export class Tabs {
  readonly #stored: StoredTranscript
  readonly #conversation: Conversation
  readonly #host: TabHost
  readonly #send: (note: notes.Note & { transcript: string | undefined }) => void
  readonly #requests = new Map<string, (isDone: boolean | Promise<never>) => void>()
  #run: SharedRun | undefined
  /** This tab's last hello. Once it is answered, the tab has all the updates of another's run so far. */
  #hello: { id: string; isFresh(): boolean; isAnswered?: boolean } | undefined
  #isFlushDue = false
  /** Another tab has taken the lock, and has said nothing of a change since. */
  #isNewsDue = false

  constructor(stored: StoredTranscript, conversation: Conversation, host: TabHost) {
    this.#stored = stored
    this.#conversation = conversation
    this.#host = host
    this.#send = openChannel(stored.session.address, this)
    conversation.onMake.add((update) => {
      // Other tabs learn that the transcript is closed only by reading that, and so know that all of it was stored.
      if (!this.#run || ('open' in update && !update.open)) return
      if (isChange(update)) this.#run.changes.push(update)
      this.#run.unsent?.push(update)
      this.share()
    })
  }

  announce(type: 'locked' | 'changed'): void {
    this.#post({ type })
  }

  beginRun(): void {
    const { length, unsaved } = this.#stored.log
    this.#run = { base: length, changes: [...unsaved] }
  }

  endRun(): void {
    this.#flush()
    this.#run = undefined
  }

  /** Sends what is new in this tab's run, together with whatever else this task changes. */
  share(): void {
    if (this.#isFlushDue || !this.#run?.unsent) return
    this.#isFlushDue = true
    queueMicrotask(() => this.#flush())
  }

  /** Follows another tab's run for as long as `isFresh`. A later reading of storage may be newer than a note that is late. */
  join(isFresh: () => boolean): void {
    this.#hello = { id: randomUuid(), isFresh }
    this.#post({ type: 'hello', id: this.#hello.id })
  }

  /** The other tab's run is over. Requests that wait are told that they were not served. */
  leave(): void {
    for (const answer of this.#requests.values()) answer(false)
  }

  /** Has the running tab do it. Gives false if its run has ended first, and rejects if it is refused. */
  async ask(request: notes.Request): Promise<boolean> {
    const id = randomUuid()
    this.#post({ type: 'request', id, request: notes.encodeRequest(request) })
    return new Promise<boolean>((resolve) => this.#requests.set(id, resolve)).finally(() => this.#requests.delete(id))
  }

  hear(note: notes.Note & { transcript: string | undefined }): void {
    if (note.type === 'changed') this.#refresh()
    if (note.type === 'locked') {
      this.#isNewsDue = true
      void this.#host.untilFree().then(() => this.#isNewsDue && this.#refresh())
    }
    // Two storages of users' own share a channel, though they may hold different conversations.
    if (!note.transcript || note.transcript !== this.#stored.log.id) return
    if (note.type === 'done') {
      this.#requests.get(note.id)?.(note.refusal === undefined || Promise.reject(new TypeError(note.refusal)))
    } else if (!this.#run) note.type === 'run' && this.#follow(note)
    else if (note.type === 'hello') this.#welcome(this.#run, note.id)
    else if (note.type === 'request') {
      const done = (error?: Error) => this.#post({ type: 'done', id: note.id, refusal: error?.message })
      this.#host.serve(notes.decodeRequest(note.request)).then(() => done(), done)
    }
  }

  onReturn(): void {
    this.#refresh()
  }

  #refresh(): void {
    this.#isNewsDue = false
    this.#host.refresh()
  }

  #welcome(run: SharedRun, id: string): void {
    this.#flush()
    const updates = [...run.changes, ...this.#conversation.repliesAsUpdates].map(notes.encodeUpdate)
    run.unsent = []
    run.activity = this.#host.activity()
    this.#post({ type: 'run', answer: { id, base: run.base }, updates, activity: notes.encodeActivity(run.activity) })
  }

  #flush(): void {
    this.#isFlushDue = false
    const run = this.#run
    if (!run?.unsent) return
    const known = run.activity
    run.activity = reuse(known, this.#host.activity())
    const activity = run.activity === known ? undefined : notes.encodeActivity(run.activity)
    const updates = run.unsent.splice(0).map(notes.encodeUpdate)
    if (activity || updates.length > 0) this.#post({ type: 'run', updates, activity })
  }

  #follow({ answer, updates, activity }: Extract<notes.Note, { type: 'run' }>): void {
    const hello = this.#hello
    if (!hello?.isFresh()) return
    if (answer ? answer.id !== hello.id || answer.base > this.#stored.log.length : !hello.isAnswered) return
    hello.isAnswered = true
    if (activity) this.#host.follow(notes.decodeActivity(activity))
    try {
      for (const update of updates) this.#conversation.apply(notes.decodeUpdate(update))
    } catch {
      // They do not fit what this tab has read. It reads everything when the run is over.
      this.#hello = undefined
    }
  }

  #post(note: notes.Note): void {
    this.#send({ ...note, transcript: this.#stored.log.id })
  }
}
