import { setTimeout } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { Agent } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { createThreads } from 'belay-agents/ui'

/** A page with a list of threads. `agent` is more options for each agent, and the rest go to `createThreads`. */
export function tab({ storage = new InMemoryStorage(), replies = () => 'Noted.', faults, agent, ...config } = {}) {
  const model = new ScriptedModel({ replies, faults })
  const createAgent = (sessionManager) => new Agent({ model, sessionManager, ...agent })
  return { storage, model, threads: createThreads({ storage, createAgent, ...config }) }
}

/** The same data behind only the four methods. A tab on it shares no channel and no lock with one on `storage`. */
export function plain(storage) {
  const methods = ['read', 'write', 'delete', 'list']
  return Object.fromEntries(methods.map((name) => [name, (key, data) => storage[name](key, data)]))
}

export async function started(threads, prompt) {
  const id = await threads.create()
  const agent = await threads.open(id)
  await agent.invoke(prompt)
  return { id, agent }
}

export const rowOf = (threads, id) => threads.getSnapshot().threads.find((thread) => thread.id === id)

export const titles = (threads) => threads.getSnapshot().threads.map(({ title }) => title)

/** Polls, since a channel does not keep the process alive. */
export async function eventually(holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await setTimeout(2)) {
    if (Date.now() > deadline) throw new Error(`It never came to hold: ${holds}`)
  }
}

/** The list as a page that has just been opened finds it. */
export async function reloaded(storage, options) {
  const { threads } = tab({ storage, ...options })
  await threads.refresh()
  return threads
}

/** Whether the target of a `WeakRef` goes within so many collections. */
export async function isCollected(weak, tries = 50) {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  for (let tried = 0; tried < tries && weak.deref(); tried++) {
    await setTimeout(20)
    collect()
  }
  return !weak.deref()
}
