// The worker's side.
import type { Agent } from '../../agent/agent.js'
import { describe } from '../../base/options.js'
import { randomUuid } from '../../base/uuid.js'
import type { Subscribable } from '../../mount/types.js'
import { getAgentStore } from '../../ui/store.js'
import type { Threads } from '../../ui/threads/types.js'
import type { AgentStoreOptions } from '../../ui/types.js'
import { Channel } from '../wire/channel.js'
import { diff } from '../wire/patch.js'
import { type Hello, type PageSide, ROOT, VERSION, type WorkerSide } from '../wire/protocol.js'
import { PageMounts } from './page-mounts.js'
import { withPageSchema } from './page-schema.js'

/** Call it once in a worker, to let the page's `connectAgent` run this agent. The options are those of its store. */
export function serveAgent(agent: Agent, options?: AgentStoreOptions): void {
  const store = getAgentStore(agent, options)
  share(greet('Agent'), ROOT, store, agent)
}

/** Call it once in a worker, to give the page's `connectThreads` what `createThreads` has made. */
export function serveThreads(threads: Threads): void {
  if (typeof threads?.open !== 'function') {
    throw new TypeError(`serveThreads: expected what createThreads() gives, but got ${describe(threads)}`)
  }
  const channel = greet('Threads')
  const shared = new WeakSet<Agent>()
  async function open(id: string): Promise<void> {
    const agent = await threads.open(id)
    if (!shared.has(agent)) share(channel, id, getAgentStore(agent), agent)
    shared.add(agent)
  }
  const list = { ...threads, open }
  share(channel, ROOT, list)
}

function greet(serves: Hello['serves']): Channel {
  if (typeof postMessage !== 'function' || typeof document !== 'undefined') {
    throw new TypeError(`serve${serves} must be called in a dedicated worker. In the page, call connect${serves}`)
  }
  const { port1, port2: port } = new MessageChannel()
  const hello = (lock?: string) =>
    postMessage({ belay: VERSION, serves, port, lock } satisfies Hello, { transfer: [port] })
  const lock = `belay:worker:${randomUuid()}`
  // An insecure origin has no locks, and one whose storage is blocked refuses them.
  const held = globalThis.navigator?.locks?.request(lock, () => new Promise(() => hello(lock)))
  if (held) held.catch(() => hello())
  else hello()
  return new Channel(port1)
}

function share(
  channel: Channel,
  topic: string,
  store: Subscribable<{ status: { type: string } }>,
  agent?: Agent,
): void {
  const page = channel.peer<PageSide>(topic)
  const mounts = agent && new PageMounts(agent, page)
  let sent: object | undefined
  let onLoaded: (() => void) | undefined

  function send(): void {
    const state = store.getSnapshot()
    if (state === sent || (onLoaded && state.status.type === 'loading')) return
    page.tell('change', diff(sent, state))
    sent = state
    onLoaded?.()
    onLoaded = undefined
  }

  channel.answer(topic, {
    async watch(onceLoaded) {
      const loaded = onceLoaded && new Promise<void>((resolve) => (onLoaded = resolve))
      store.subscribe(send)
      send()
      await loaded
    },
    async act(name, args) {
      try {
        const outcome = Reflect.get(store, name)(...args.map((arg) => withPageSchema(arg, page)))
        send()
        return await outcome
      } finally {
        send()
      }
    },
    mount: (tools) => mounts?.mount(tools),
  } satisfies WorkerSide)
}
