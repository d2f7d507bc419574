import type { Agent } from '../../agent/agent.js'
import type { Message } from '../../content/message.js'
import type { SessionManager } from '../../session/manager.js'
import type { Storage } from '../../storage/storage.js'
import type { AgentStoreOptions, ChatStatus } from '../types.js'

/** The options of a store, such as `prices`, go to the store of each thread. */
export interface ThreadsConfig extends AgentStoreOptions {
  /** Where the threads are kept. Every session in it is a thread. */
  storage: Storage
  /** Makes a thread's agent, which must be given this session manager. Its `sessionId` is the thread's id. */
  createAgent: (sessionManager: SessionManager) => Agent | Promise<Agent>
  /** Names a thread after its first prompt. Until it has answered, and if it fails, the title is the prompt, shortened. */
  title?: (prompt: string, context: TitleContext) => string | undefined | Promise<string | undefined>
}

export interface TitleContext {
  readonly id: string
  /** The whole of the first prompt, with its files. */
  readonly message: Message
}

/** One row of the list. It is the same object until something in it changes. */
export interface Thread {
  readonly id: string
  /** Empty until the first prompt. */
  readonly title: string
  /** When it was made, or a run in it last began or ended, as `Date.now()` counts. */
  readonly updatedAt: number
  /** The `type` of its store's status, in whichever tab ran it last. */
  readonly status: ThreadStatus
}

export type ThreadStatus = Exclude<ChatStatus['type'], 'loading'>

export interface ThreadsState {
  /** Newest first. */
  readonly threads: readonly Thread[]
  /** That of the list itself. After `failed`, `refresh()` tries again. */
  readonly status: { readonly type: 'loading' | 'ready' } | { readonly type: 'failed'; readonly error: Error }
}

/** The conversations in a storage. The functions need no `this`. */
export interface Threads {
  /** Calls the listener after a change, at most once a frame. Returns a function that ends the subscription. */
  readonly subscribe: (listener: () => void) => () => void
  /** The same object until something changes. */
  readonly getSnapshot: () => ThreadsState
  /** An empty list that is loading: what a server renders, and so what a page must hydrate from. */
  readonly getInitialSnapshot: () => ThreadsState
  /** Reads the list again. A failure does not reject it: the error is in the state. */
  readonly refresh: () => Promise<void>
  /** Stores a new, empty thread, and gives its id. */
  readonly create: () => Promise<string>
  /** The id of the newest thread. If there is none, one is made. */
  readonly latest: () => Promise<string>
  /** The thread's agent: always the same one. Rejects if there is no such thread. */
  readonly open: (id: string) => Promise<Agent>
  /** A blank title is ignored, as is a thread that has been removed. */
  readonly rename: (id: string, title: string) => Promise<void>
  /** Stops the thread, in whichever tab it runs, and deletes it for good. */
  readonly remove: (id: string) => Promise<void>
  /** The text of a JSON file that holds all of the thread. */
  readonly export: (id: string) => Promise<string>
  /** Adds the thread in an exported file under a new id, which it gives. */
  readonly import: (file: string | Blob) => Promise<string>
}
