// A person with two tabs does anything at any moment, while the network, the storage and the tabs themselves fail.
import assert from 'node:assert/strict'
import * as belay from 'belay-agents'
import { randomFaults, ScriptedModel } from 'belay-agents/testing'
import { createThreads, getAgentStore } from 'belay-agents/ui'
import { seeded, spread } from '../../test-support/random.js'
import { SimulatedBrowser } from './simulated-browser.js'
import { heard, kept, line } from './support.js'

belay.configureLogging({ debug() {}, info() {}, warn() {}, error() {} })

// Compiling the wasm takes real time, which no seed decides.
await new belay.Agent({ model: new ScriptedModel({ replies: ['Hi'] }) }).invoke('Hello')

/** What a person can be shown. Any other error is a developer's. */
const FOR_PEOPLE = /^ModelNetworkError|The disk is full|This conversation has been deleted|There is no thread/

const shownIn = ({ messages, reply }) => (reply ? [...messages, reply] : messages)

/** Names the first place where a tab differs from a fresh load, since the whole of either is long. */
function assertSame(shown, loaded, path) {
  if (shown && loaded && typeof shown === 'object') {
    for (const key in { ...shown, ...loaded }) assertSame(shown[key], loaded[key], `${path}.${key}`)
  } else
    assert.equal(shown, loaded, `${path} is ${JSON.stringify(shown)}, and ${JSON.stringify(loaded)} after a reload`)
}

/**
 * Plays one seed, and gives the number of writes that it made.
 *
 * - `plain`: one session that is not durable, in place of threads. Its tabs close only while they are not running.
 * - `failing`: one call to the storage in so many fails.
 * - `closes`: whether the person reloads and closes tabs.
 * - `cutAt`: the write at which its tab dies. Every other such write lands.
 */
export async function play(seed, options = {}) {
  const story = new Story(seed, options)
  try {
    await story.tell()
    await story.check()
    return story.writes
  } catch (error) {
    const message = `play(${seed}, ${JSON.stringify(options)}): ${error.message}\n${story.log.join('\n')}`
    throw new Error(message, { cause: error })
  } finally {
    await story.end()
  }
}

class Story {
  log = []
  writes = 0
  #options
  #random
  #browser
  #tabs = []
  #count = 0
  #ids = []
  #removed = new Set()
  #mayBeRemoved = new Set()
  #approved = new Set()
  #ran = new Set()
  #pending = new Set()
  #faults = []
  /** Errors that the app's own `invoke` was given, and those that a person was. */
  #appErrors = new Set()
  #errors = new Set()
  #hasFailed = false
  /** What was typed, and what was shown as complete. Until it `isOwed`, it may go down with a tab. */
  #typed = new Map()
  #shown = new Map()

  constructor(seed, options) {
    this.#options = options
    this.#random = seeded(spread(seed))
    this.#browser = new SimulatedBrowser(this.#random)
  }

  async tell() {
    const { failing, cutAt, steps = 30 } = this.#options
    this.#tabs = [this.#openTab('A'), this.#openTab('B')]
    if (this.#options.plain) this.#ids.push('plain')
    else this.#act(this.#tabs[0], 'create')
    await this.#settle()
    for (const tab of this.#tabs) this.#show(tab, this.#ids[0])

    this.#browser.faultOf = (tab, method, key) => {
      if (['write', 'delete'].includes(method) && ++this.writes === cutAt) {
        this.log.push(`${tab.name} dies at ${method} ${key}`)
        this.#reload(tab)
        return cutAt % 2 ? 'before' : 'after'
      }
      if (!failing || this.#random.below(failing) > 0) return undefined
      this.#hasFailed = true
      const when = this.#pick('before', 'after')
      this.log.push(`${tab.name} fails ${when} ${method} ${key}`)
      return when
    }
    for (let step = 0; step < steps; step++) {
      const tab = this.#random.pick(this.#tabs)
      this.#act(tab, this.#random.pick(this.#choices(tab)))
      await this.#browser.pass(this.#pick(0, 1, 4, 15, 40, 100, 1000), this.#look)
    }
    await this.#settle()
    this.#browser.faultOf = () => undefined
  }

  /** What the page has a button for just now. The more usual ones are there more than once. */
  #choices({ store, threads, agent }) {
    const { plain, closes } = this.#options
    const { busy, approvals, queued, messages, status } = store?.getSnapshot() ?? {}
    const choices = [
      [store, 'steer', 'queue', 'stop', 'retry', 'resume', 'wait'],
      [store && !busy && approvals.length === 0, 'send', 'send', 'send', 'send'],
      [status?.type === 'idle', 'invoke'],
      [status?.type === 'failed', 'retry', 'retry'],
      [status?.type === 'unfinished', 'resume', 'resume'],
      [approvals?.[0], 'approve', 'approve', 'approve', 'approve', 'approve', 'deny'],
      [queued?.[0], 'unqueue'],
      [!busy && messages?.some(({ role }) => role === 'user'), 'edit', 'regenerate'],
      [!busy && messages?.some(({ siblings }) => siblings.length > 1), 'switchBranch', 'switchBranch'],
      [closes && !(plain && (busy || agent.isInvoking || this.#browser.calls > 0)), 'reload'],
      [threads && store, this.#pick('create', 'open', 'open', 'rename', 'remove', 'copy', 'wait')],
      [!store, this.#ids.length > this.#mayBeRemoved.size ? 'open' : 'create'],
    ]
    return choices.flatMap(([isThere, ...names]) => (isThere ? names : []))
  }

  #act(tab, name) {
    const { id, agent, store, threads } = tab
    const state = store?.getSnapshot()
    const text = `U${++this.#count}`
    const any = (role) => this.#random.pick(state.messages.filter((message) => message.role === role))?.id
    const type = async (action) => {
      const typed = { id, tab, isAfterRemoval: this.#removed.has(id) }
      this.#typed.set(text, typed)
      await action(text)
      typed.isDone = !tab.isClosed
    }
    const add = async (made) => {
      const id = await made
      this.#ids.push(id)
      if (this.#pick(false, true)) await this.#show(tab, id)
    }
    const actions = {
      ...store,
      wait() {},
      send: () => type(store.send),
      steer: () => type(store.steer),
      queue: () => type(store.queue),
      edit: () => type((text) => store.edit(any('user'), text)),
      regenerate: () => store.regenerate(this.#pick(undefined, any('assistant'))),
      switchBranch: () => {
        const forks = state.messages.filter(({ siblings }) => siblings.length > 1)
        return store.switchBranch(this.#random.pick(this.#random.pick(forks).siblings))
      },
      unqueue: () => {
        const { id, parts } = this.#random.pick(state.queued)
        this.#typed.delete(parts[0].text)
        return store.unqueue(id)
      },
      approve: () => {
        const { id, input } = this.#random.pick(state.approvals)
        this.#approved.add(input.n)
        return store.approve(id)
      },
      deny: () => store.deny(this.#random.pick(state.approvals).id),
      invoke: () => agent.invoke(text).catch((error) => this.#appErrors.add(error)),
      reload: () => this.#reload(tab),
      create: () => add(threads.create()),
      open: () => this.#show(tab, this.#random.pick(this.#ids)),
      rename: () => threads.rename(id, text),
      copy: () => add(threads.export(id).then(threads.import)),
      remove: async () => {
        this.#mayBeRemoved.add(id)
        await threads.remove(id)
        this.#removed.add(id)
        // A page may go on showing it.
        if (this.#pick(false, true, true)) await add(threads.create())
      },
    }
    const step = `${tab.name}${this.#ids.indexOf(id)} ${name} ${text} (${state?.status.type})`
    this.log.push(step)
    this.#watch(tab, step, actions[name])
  }

  #watch(tab, step, action) {
    const pending = { tab, step }
    this.#pending.add(pending)
    return tab
      .run(async () => action())
      .catch((error) => tab.isClosed || this.#errors.add(error))
      .finally(() => this.#pending.delete(pending))
  }

  #openTab(name) {
    const tab = Object.assign(this.#browser.openTab(), { name, agents: new Map() })
    const createAgent = (sessionManager) => this.#newAgent(tab, sessionManager)
    if (this.#options.plain) createAgent(new belay.SessionManager({ storage: tab.storage, sessionId: 'plain' }))
    else tab.threads = createThreads({ storage: tab.storage, createAgent })
    tab.run(() => tab.threads?.subscribe(() => {}))
    return tab
  }

  #show(tab, id) {
    return this.#watch(tab, `${tab.name} opens`, async () => {
      const agent = tab.threads ? await tab.threads.open(id) : tab.agents.get(id)
      const store = getAgentStore(agent)
      Object.assign(tab, { id, agent, store })
      store.subscribe(() => tab.isClosed || this.#note(id, store.getSnapshot()))
    })
  }

  #reload(tab) {
    this.#close(tab)
    for (const [text, typed] of this.#typed) {
      if (!typed.isOwed && (typed.tab === tab || this.#hasFailed)) this.#typed.delete(text)
    }
    for (const [key, shown] of this.#shown) if (!shown.isOwed) this.#shown.delete(key)
    const next = this.#openTab(tab.name)
    this.#tabs[this.#tabs.indexOf(tab)] = next
    if (tab.id) this.#show(next, tab.id)
  }

  #close(tab) {
    tab.close()
    for (const agent of tab.agents.values()) tab.run(() => agent.cancel())
  }

  /** An owner with two children, one of which has a child. Each may read, and pay once a person has approved. */
  #newAgent(tab, sessionManager) {
    const id = sessionManager.sessionId
    const tool = (name) =>
      belay.tool({
        name,
        description: name,
        needsApproval: name === 'pay',
        callback: async ({ n }) => {
          if (tab.isClosed) return 'Nobody is here'
          if (this.#ran.has(`${id} ${n}`)) this.#faults.push(`${name} ${n} ran twice`)
          if (name === 'pay' && !this.#approved.has(n)) this.#faults.push(`pay ${n} was never approved`)
          this.#ran.add(`${id} ${n}`)
          await this.#browser.sleep(this.#pick(0, 5, 30))
          return `Did ${n}`
        },
      })
    const agentOf = (name, children, config) => {
      const names = ['read', 'pay', ...children.map((child) => child.name)]
      const replies = async ({ messages }) => {
        const late = heard({ messages }).find((text) => this.#typed.get(text)?.isAfterRemoval)
        if (late && !tab.isClosed) this.#faults.push(`${late} went to the model of a deleted conversation`)
        await this.#browser.sleep(this.#pick(0, 5, 30))
        const isAsked = messages.at(-1).content[0].type === 'textBlock'
        const calls = isAsked && this.#pick(false, true) ? new Set([0, 1].map(() => this.#random.pick(names))) : []
        const toolCalls = [...calls].map((name) => {
          const n = ++this.#count
          return { name, toolUseId: `call${n}`, input: { n, input: `Job ${n}` } }
        })
        return { text: `R${++this.#count} in words`, toolCalls, usage: { inputTokens: 2, outputTokens: 1 } }
      }
      const faults = randomFaults({ seed: this.#random.below(1e9), rate: 0.2, faults: ['drop', 'reset'] })
      const backoff = new belay.ConstantBackoff({ delayMs: 10 })
      return new belay.Agent({
        name,
        model: new ScriptedModel({ replies, faults }),
        tools: [tool('read'), tool('pay'), ...children],
        retryStrategy: new belay.DefaultModelRetryStrategy({ backoff, maxAttempts: 2 }),
        ...config,
      })
    }
    const children = [agentOf('plumber', [agentOf('supplier', [])]), agentOf('painter', [])]
    const conversationManager = new belay.SlidingWindowConversationManager({ windowSize: 8 })
    const agent = agentOf('owner', children, { sessionManager, conversationManager })
    tab.agents.set(id, agent)
    return agent
  }

  #note(id, state) {
    const ids = shownIn(state).map(({ id }) => id)
    if (new Set(ids).size < ids.length) this.#faults.push(`a message is drawn twice: ${shownIn(state).map(line)}`)
    if (state.status.type === 'failed') this.#errors.add(state.status.error)
    for (const message of state.messages) {
      const key = `${id} ${line(message)}`
      if (message.status === 'complete' && !this.#shown.has(key)) this.#shown.set(key, { id, text: line(message) })
    }
  }

  /** A page is drawn without waiting for the storage, so what it shows is owed once no call is under way. */
  #look = () => {
    if (this.#browser.calls > 0 || this.#hasFailed) return
    const isRunning = this.#tabs.some(({ store, agent }) => store?.getSnapshot().busy || agent?.isInvoking)
    if (isRunning && this.#options.plain) return
    for (const shown of this.#shown.values()) shown.isOwed = true
    for (const typed of this.#typed.values()) typed.isOwed ||= typed.isDone && !isRunning
  }

  async #settle() {
    assert.equal(await this.#browser.pass(60_000, this.#look), false, 'it never comes to rest')
    const stuck = [...this.#pending].filter(({ tab }) => !tab.isClosed).map(({ step }) => step)
    assert.deepEqual(stuck, [], `an action never ends: ${stuck}`)
  }

  async #do(tab, action) {
    this.#watch(tab, `${tab.name} ${action}`, action)
    await this.#settle()
  }

  async check() {
    const tabs = this.#tabs
    // What failed to be stored or read is there once the person has tried again.
    for (const tab of this.#hasFailed ? tabs : []) {
      for (const agent of tab.agents.values()) await this.#do(tab, getAgentStore(agent).retry)
    }
    for (const tab of this.#hasFailed ? tabs : []) await this.#do(tab, () => tab.threads?.refresh())
    const fresh = this.#openTab('C')
    tabs.push(fresh)
    await this.#settle()

    const [list, ...others] = tabs.map(({ threads }) => threads?.getSnapshot().threads ?? [{ id: 'plain' }])
    for (const other of others) assert.deepEqual(other, list)
    const listed = list.map(({ id }) => id)
    for (const id of this.#ids) {
      if (listed.includes(id)) {
        assert.ok(!this.#removed.has(id), 'a removed thread is listed')
        await this.#checkThread(id, fresh)
      } else {
        assert.ok(this.#mayBeRemoved.has(id), 'a thread is lost')
        assert.deepEqual(await this.#browser.data.list(`session/${id}/`), [], 'a removed thread is still stored')
      }
    }
    assert.deepEqual(this.#faults, [], String(this.#faults))
    for (const error of this.#errors) {
      assert.ok(this.#appErrors.has(error) || FOR_PEOPLE.test(String(error)), `a person was shown ${error.stack}`)
    }
  }

  async #checkThread(id, fresh) {
    this.log.push(`checking ${this.#ids.indexOf(id)}`)
    for (const tab of this.#tabs) this.#show(tab, id)
    await this.#settle()
    const [first, second, loaded] = this.#tabs.map(({ store }) => kept(store))
    assertSame(first, loaded, 'A')
    assertSame(second, loaded, 'B')

    // The model is told what is on the screen, and nothing of another branch.
    const { store, agent } = fresh
    const textsOf = (messages) => messages.flatMap(({ parts }) => parts[0]?.text ?? [])
    const whole = textsOf(loaded.messages.filter(({ status }) => status === 'complete'))
    // After a cut the session may still hold a finished turn, which joins the history when the run goes on.
    const held = agent.runScope.checkpoint.turn?.message
    const messages = whole.includes(held?.content[0].text) ? [...agent.messages, held] : agent.messages
    const known = heard({ messages }).flatMap((text) => text.match(/^(U\d+|R\d+ in words)/)?.[0] ?? [])
    const seen = textsOf(loaded.messages).filter((text) => whole.includes(text) || known.includes(text))
    assert.deepEqual(known, seen.slice(seen.length - known.length), `the model knows ${known}, and not ${seen}`)

    const found = new Map()
    const walk = async () => {
      const shown = shownIn(store.getSnapshot())
      for (const message of shown) found.set(message.id, message)
      for (const other of shown.flatMap(({ siblings }) => siblings)) {
        if (found.has(other)) continue
        await this.#do(fresh, () => store.switchBranch(other))
        assert.ok(
          shownIn(store.getSnapshot()).some(({ id }) => id === other),
          'a version cannot be shown',
        )
        await walk()
      }
    }
    await walk()
    const lines = [...found.values()].map(line)
    for (const shown of this.#shown.values()) {
      assert.ok(shown.id !== id || lines.includes(shown.text), `"${shown.text}" was shown, and is lost`)
    }
    const texts = textsOf([...found.values(), ...loaded.queued])
    for (const [text, typed] of this.#typed) {
      assert.ok(typed.id !== id || texts.includes(text), `${text} was typed, and is lost`)
    }
  }

  async end() {
    for (const tab of this.#tabs) this.#close(tab)
    await this.#browser.pass(60_000)
    this.#browser.restore()
  }

  #pick(...options) {
    return this.#random.pick(options)
  }
}
