// The page's side. Nothing that it imports holds the agent or its wasm.
import * as is from '../../base/options.js'
import type { Tool } from '../../contract/tool.js'
import { ToolRegistry } from '../../contract/tool-registry.js'
import type { ThreadsState } from '../../ui/threads/types.js'
import { type Hello, ROOT } from '../wire/protocol.js'
import { type MirroredAgent, mirrorAgent } from './agent-store.js'
import { Mirror } from './mirror.js'
import type { ConnectOptions, WorkerAgentStore, WorkerThreads } from './types.js'
import { WorkerLink } from './worker-link.js'

/**
 * The store of the agent that a worker gives to `serveAgent`. `createWorker` is called at the first subscriber or
 * action, and again at the first action after a worker has died.
 */
export function connectAgent(createWorker: () => Worker, options: ConnectOptions = {}): WorkerAgentStore {
  const { link, tools } = prepare('Agent', createWorker, options)
  return { ...mirrorAgent(link, ROOT, tools).store, close: link.close }
}

/** The threads that a worker gives to `serveThreads`. `createWorker` is called as by `connectAgent`. */
export function connectThreads(createWorker: () => Worker, options: ConnectOptions = {}): WorkerThreads {
  const { link, tools } = prepare('Threads', createWorker, options)
  const opened = new Map<string, MirroredAgent>()
  const list = new Mirror<ThreadsState>({
    link,
    topic: ROOT,
    initial: { threads: [], status: { type: 'loading' } },
    failed: ({ threads }, error) => ({ threads, status: { type: 'failed', error } }),
  })
  // A thread's `retry()` brings the list back too.
  link.onStart.add(() => void list.follow())
  const act = <T>(name: keyof WorkerThreads, ...args: unknown[]) => list.act(name, args) as Promise<T>

  return {
    ...list.store,
    getSnapshot() {
      list.start()
      return list.store.getSnapshot()
    },
    refresh: () => act<void>('refresh').catch(() => {}),
    create: () => act('create'),
    latest: () => act('latest'),
    async open(id) {
      await act('open', id)
      const thread = opened.get(id) ?? mirrorAgent(link, id, tools)
      opened.set(id, thread)
      await thread.mirror.follow()
      return thread.store
    },
    rename: (id, title) => act('rename', id, title),
    remove: (id) => act('remove', id),
    export: (id) => act('export', id),
    import: (file) => act('import', file),
    close: link.close,
  }
}

function prepare(serves: Hello['serves'], createWorker: () => Worker, options: ConnectOptions) {
  const name = `connect${serves}`
  if (typeof createWorker !== 'function') {
    throw new TypeError(`${name}: expected a function that makes a Worker, but got ${is.describe(createWorker)}`)
  }
  is.checkOptions(name, options, { tools: { expects: 'an array of tools', accepts: Array.isArray } })
  return { link: new WorkerLink(createWorker, serves), tools: new ToolRegistry(options.tools as Tool[]).list() }
}
