import type { Agent } from '../../agent/agent.js'
import { StorageError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { randomUuid } from '../../base/uuid.js'
import { waitAtMost } from '../../base/wait.js'
import { identifier } from '../../session/ids.js'
import { SessionManager } from '../../session/manager.js'
import { attempt } from '../../session/records.js'
import { readAll } from '../../storage/bulk.js'
import { namespace } from '../../storage/namespace.js'
import { storageRule } from '../../storage/storage.js'
import { Publisher } from '../publisher.js'
import { getAgentStore, storeOptionRules } from '../store.js'
import { readThreadFile, writeThreadFile } from './file.js'
import { now, ThreadFollower } from './follower.js'
import { ThreadList } from './list.js'
import { ThreadRecords } from './records.js'
import { oneLine } from './title.js'
import type { Thread, Threads, ThreadsConfig } from './types.js'

/** How long `open` waits for an agent to start. A plugin that hangs must not hide the chat. */
const LONGEST_START_MS = 1000

/** The conversations in a storage, as a list that a page can draw. It does nothing until it is first used. */
export function createThreads(config: ThreadsConfig): Threads {
  const rules = { storage: is.required(storageRule), createAgent: is.required(is.function), title: is.function }
  is.checkOptions('createThreads', config, { ...rules, ...storeOptionRules() })
  const { storage, createAgent, title, ...storeOptions } = config
  const records = new ThreadRecords(storage)
  const opened = new Map<string, { agent: Promise<Agent>; removal: AbortController }>()
  let loaded: ReturnType<ThreadList['load']> | undefined
  let choosing: Promise<string> | undefined

  const list: ThreadList = new ThreadList(records, (removedId) => {
    if (removedId) {
      opened.get(removedId)?.removal.abort()
      opened.delete(removedId)
    }
    publisher.publish()
  })
  const publisher = new Publisher(() => list.state, true)
  const start = () => (loaded ??= list.load())

  async function find(id: string): Promise<Thread | undefined> {
    if (typeof id !== 'string') throw new TypeError(`Expected the id of a thread, but got ${is.describe(id)}`)
    await start()
    return identifier.accepts(id) ? list.find(id) : undefined
  }

  async function get(id: string): Promise<Thread> {
    const thread = await find(id)
    if (!thread) throw new StorageError(`There is no thread ${is.describe(id)}. It may have been removed`)
    return thread
  }

  async function openAgent(id: string, removal: AbortController): Promise<Agent> {
    await get(id)
    const sessionManager = new SessionManager({
      sessionId: id,
      storage: records.sessionsFor(id, removal),
      durable: true,
    })
    // Otherwise its row and its title would stay.
    sessionManager.deleteSession = () => remove(id)
    const agent = await createAgent(sessionManager)
    if (agent?.sessionManager !== sessionManager) {
      throw new TypeError(
        'createThreads: "createAgent" must give a new Agent with the sessionManager that it is passed',
      )
    }
    // Made now, so that the transcript has every run, also one that is never drawn.
    getAgentStore(agent, Object.keys(storeOptions).length > 0 ? storeOptions : undefined)
    agent.runScope.followers.add(new ThreadFollower(id, agent, list, title))
    removal.signal.onabort = () => agent.cancel()
    // A failure comes again at the first run, and in the store's status.
    await waitAtMost(
      LONGEST_START_MS,
      agent.initialize().catch(() => {}),
    )
    return agent
  }

  async function create(): Promise<string> {
    const [id, updatedAt] = [randomUuid(), now()]
    await start()
    await list.save(id, 'activity', { title: '', updatedAt, status: 'idle' })
    return id
  }

  async function latest(): Promise<string> {
    const { searched } = await start()
    if (list.state.threads.length === 0) await searched
    const { threads, status } = list.state
    if (!threads[0] && status.type === 'failed') throw status.error
    return threads[0]?.id ?? create()
  }

  async function remove(id: string): Promise<void> {
    if (await find(id)) await list.save(id, 'removed', { isPurged: false })
    if (identifier.accepts(id) && (await records.isRemoved(id))) await list.purge(id)
  }

  return {
    subscribe(listener) {
      const unsubscribe = publisher.subscribe(listener)
      void start()
      return unsubscribe
    },

    getSnapshot() {
      void start()
      return publisher.snapshot
    },

    getInitialSnapshot: () => publisher.initial,

    async refresh() {
      const loading = list.load()
      loaded = loading
      await (await loading).searched
    },

    create,

    latest() {
      // Calls that overlap, as under StrictMode, must not make a thread each.
      choosing ??= latest().finally(() => (choosing = undefined))
      return choosing
    },

    open(id) {
      let entry = opened.get(id)
      if (!entry) {
        const removal = new AbortController()
        entry = { agent: openAgent(id, removal), removal }
        opened.set(id, entry)
        entry.agent.catch(() => opened.delete(id))
      }
      return entry.agent
    },

    async rename(id, name) {
      if (typeof name !== 'string')
        throw new TypeError(`rename: the title must be a string, but got ${is.describe(name)}`)
      const title = oneLine(name)
      if ((await find(id)) && title) await list.save(id, 'renamed', { title })
    },

    remove,

    async export(id) {
      await get(id)
      const session = namespace(records.sessions, id)
      const entries = await attempt(`read the thread "${id}"`, () => readAll(session, ''))
      // Asked again, since a removal meanwhile would leave a file that cannot be imported.
      return writeThreadFile(await get(id), entries)
    },

    async import(file) {
      const { activity, entries } = await readThreadFile(file)
      const id = randomUuid()
      await start()
      // It counts as removed until it is whole. If this tab closes first, the next to load purges it.
      const write = async () => {
        try {
          await records.write(id, 'removed', { isPurged: false })
          for (const [key, data] of entries) {
            await attempt(`import "${key}"`, () => records.sessions.write(`${id}/${key}`, data))
          }
          await records.write(id, 'activity', activity)
          await records.delete(id, 'removed')
        } catch (error) {
          await records
            .purge(id)
            .then(() => records.delete(id, 'removed'))
            .catch(() => {})
          throw error
        }
      }
      await list.change(id, () => list.withLock(id, write))
      return id
    },
  }
}
