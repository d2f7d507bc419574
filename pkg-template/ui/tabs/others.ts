import { CancelledError, toError } from '../../base/errors.js'
import type { Release } from '../../session/lock.js'
import type { Conversation } from '../conversation.js'
import type { HistoryReader } from '../follow/history-reader.js'
import type { Sync } from '../sync.js'
import type { Activity, Request } from './notes.js'
import { Tabs } from './tabs.js'

/** What keeping up with other tabs needs of the `Chat`. */
interface OthersHost {
  readonly conversation: Conversation
  readonly reader: HistoryReader
  readonly sync: Sync
  /** That of this tab's run. */
  activity(): Activity
  publish(): void
  refresh(): Promise<void>
  takeStock(failure: Error | undefined): void
}

export interface RemoteRun {
  /** Absent until its tab has said how it is going. */
  activity?: Activity
  /** Resolves when this tab has read all that it stored. */
  ended: Promise<void>
}

/** Keeps up with the other tabs of a conversation. One of them is running for as long as it keeps this one from the lock. */
export class OtherTabs {
  /** Absent if the conversation is not stored. */
  tabs: Tabs | undefined
  run: RemoteRun | undefined
  readonly #chat: OthersHost
  readonly #serve: (request: Request) => Promise<void>

  constructor(chat: OthersHost, serve: (request: Request) => Promise<void>) {
    this.#chat = chat
    this.#serve = serve
  }

  /** Reads what is stored, and follows the run of another tab if there is one. Gives what went wrong. */
  async look(): Promise<Error | undefined> {
    const { conversation, reader, sync } = this.#chat
    try {
      this.#connect()
      await sync.look()
      if (sync.mayWrite) return undefined
      if (conversation.transcript.isOpen && !this.run) {
        // A run is going on or was cut off, and only the lock tells which.
        await new Promise((resolve, reject) => sync.outwait(() => resolve(this.#noteRun())).then(resolve, reject))
      }
      this.tabs?.join(sync.watch())
      return undefined
    } catch (error) {
      // A transcript that cannot be opened must not hide the history.
      if (!sync.isLoaded) reader.read()
      return error instanceof CancelledError ? undefined : toError(error)
    }
  }

  /** Takes the locks and catches up. By then no other tab is running. They are told when this one lets go. */
  async acquire(isInvocation = false): Promise<Release> {
    const { sync } = this.#chat
    this.#connect()
    const release = await sync.acquire(isInvocation, () => this.#noteRun())
    this.tabs?.announce('locked')
    this.#endRun()
    return async () => {
      await release()
      if (!sync.mayWrite) this.tabs?.announce('changed')
    }
  }

  /** Listens from now on. It comes before reading, so that nothing falls between the two. */
  #connect(): void {
    const chat = this.#chat
    const stored = chat.sync.open()
    this.tabs ??=
      stored &&
      new Tabs(stored, chat.conversation, {
        activity: () => chat.activity(),
        refresh: () => void chat.refresh(),
        untilFree: () => chat.sync.untilFree(),
        follow: (activity) => {
          stored.hasHearsay = true
          this.#noteRun(activity)
        },
        serve: this.#serve,
      })
  }

  #noteRun(activity?: Activity): void {
    const chat = this.#chat
    if (chat.sync.mayWrite) return
    if (!this.run) {
      const end = (failure?: Error) => {
        // A task of this tab's has had the lock since, and takes stock itself.
        if (this.run !== run) return
        this.#endRun()
        chat.takeStock(failure)
      }
      const run: RemoteRun = {
        ended: chat.sync.outwait().then(
          () => end(),
          (error) => end(toError(error)),
        ),
      }
      this.run = run
    }
    if (activity) this.run.activity = activity
    chat.publish()
  }

  #endRun(): void {
    if (!this.run) return
    this.run = undefined
    this.tabs?.leave()
    this.#chat.conversation.apply({ reply: null })
  }
}
