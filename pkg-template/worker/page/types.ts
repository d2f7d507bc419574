import type { Tool } from '../../contract/tool.js'
import type { Threads } from '../../ui/threads/types.js'
import type { AgentStore } from '../../ui/types.js'

export interface ConnectOptions {
  /** Tools that run in the page. With threads, each thread's agent has them. */
  tools?: readonly Tool[]
}

interface Closable {
  /** Terminates the worker, which is then as one that has died. */
  readonly close: () => void
}

/** The store of an agent that is in a worker. */
export interface WorkerAgentStore extends AgentStore, Closable {}

/** Threads that are in a worker. */
export interface WorkerThreads extends Omit<Threads, 'open'>, Closable {
  /** The thread's store: always the same one. Rejects if there is no such thread. */
  readonly open: (id: string) => Promise<AgentStore>
}
