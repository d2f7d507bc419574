// What durability costs a run in Chromium, on IndexedDB with a profile on disk, by the size of its conversation
// and of its turn.
//
//   node benches/durable.js
//
// Times depend on the machine and its load. Compare only the ratios within one run.
import { newProfile } from '../test-support/durable/profile.js'
import { startSite } from '../test-support/durable/site.js'

const LENGTHS = [200, 5000]
const ROUNDS = 15
const TURNS = [50, 400]
const TURN_ROUNDS = 3

const site = await startSite({ asShipped: true })
const profile = newProfile()
const browser = await profile.launch()
try {
  const page = await browser.newPage()
  await page.goto(site.url)
  console.log(`Medians over ${ROUNDS} runs of 10 tool calls, by messages in the conversation`)
  print(await page.evaluate(takeSamples, { lengths: LENGTHS, rounds: ROUNDS }), LENGTHS)
  console.log(`Medians over ${TURN_ROUNDS} runs, by the calls in the turn, which each give 20 kB (ms for each call)`)
  print(await page.evaluate(takeTurnSamples, { counts: TURNS, rounds: TURN_ROUNDS }), TURNS)
} finally {
  await Promise.all([browser.close(), site.close()])
  profile.remove()
}

/** Runs in the page. The subjects take turns, so that a change in load falls on all. */
async function takeSamples({ lengths, rounds }) {
  const belay = await import('belay-agents')
  const { IndexedDbStorage } = await import('belay-agents/storage')
  const { calls, says, scriptedModel } = await import('/test-support/agents/script.js')
  const CALLS = 10
  const samples = {}

  function subject(length, saveLatestOn) {
    const storage = new IndexedDbStorage()
    const write = storage.write.bind(storage)
    let bytes = 0
    storage.write = (key, data) => {
      bytes += data.length
      return write(key, data)
    }
    const text = () => Array.from({ length: 40 }, () => Math.random().toString(36).slice(2)).join(' ')
    const messages = Array.from({ length }, (_, n) => ({
      role: n % 2 ? 'assistant' : 'user',
      content: [{ text: text() }],
    }))
    const replies = Array(rounds + 1).fill([calls(...Array(CALLS).fill('clock')), says('Noon.')])
    const agent = new belay.Agent({
      model: scriptedModel(belay, replies.flat(), { requested() {} }),
      messages,
      tools: [belay.tool({ name: 'clock', description: 'The time.', callback: () => 'noon' })],
      toolExecutor: 'sequential',
      conversationManager: new belay.NullConversationManager(),
      sessionManager: new belay.SessionManager({
        storage,
        durable: true,
        saveLatestOn,
        sessionId: `${saveLatestOn}-${length}`,
      }),
    })

    return async () => {
      const at = {}
      const now = () => ({ ms: performance.now(), bytes })
      const start = now()
      for await (const { type } of agent.stream('What time is it?')) at[type] ??= now()
      const end = now()
      agent.messages.length = length
      // Between these two events each call is stored twice, when it starts and when it ends, and no model is called.
      const step = (unit) => (at.afterToolsEvent[unit] - at.beforeToolsEvent[unit]) / (2 * CALLS)
      const figures = {
        [`a whole run, ${saveLatestOn} (kB written)`]: (end.bytes - start.bytes) / 1000,
        [`closing a run, ${saveLatestOn} (ms)`]: end.ms - at.afterInvocationEvent.ms,
      }
      if (saveLatestOn === 'trigger') return figures
      const opening = at.beforeInvocationEvent.ms - start.ms
      return {
        'a step (ms)': step('ms'),
        'a step (bytes written)': step('bytes'),
        'opening a run (ms)': opening,
        ...figures,
      }
    }
  }

  const subjects = ['invocation', 'trigger'].flatMap((when) => lengths.map((length) => [length, subject(length, when)]))
  for (const [, run] of subjects) await run()
  for (let round = 0; round < rounds; round++) {
    for (const [length, run] of subjects) {
      for (const [name, value] of Object.entries(await run())) {
        samples[name] ??= Object.fromEntries(lengths.map((each) => [each, []]))
        samples[name][length].push(value)
      }
    }
  }
  return samples
}

/** Runs in the page. */
async function takeTurnSamples({ counts, rounds }) {
  const belay = await import('belay-agents')
  const { IndexedDbStorage, InMemoryStorage } = await import('belay-agents/storage')
  const { calls, reply, scriptedModel, toolUse } = await import('/test-support/agents/script.js')
  const agentOf = (first, config) =>
    new belay.Agent({ model: scriptedModel(belay, [first], { requested() {} }), toolExecutor: 'sequential', ...config })
  const tools = [belay.tool({ name: 'read', description: 'A page.', callback: () => 'x'.repeat(20_000) })]
  const worker = (count, config) => agentOf(calls(...Array(count).fill('read')), { name: 'child', tools, ...config })
  const durably = (storage) => ({
    sessionManager: new belay.SessionManager({ storage, durable: true, sessionId: crypto.randomUUID() }),
  })
  const asksChild = reply('toolUse', toolUse('child', 'c', '{"input":"Go"}'))
  const SUBJECTS = {
    'no session': (count) => worker(count),
    'durable, in memory': (count) => worker(count, durably(new InMemoryStorage())),
    'in a child, in memory': (count) =>
      agentOf(asksChild, { tools: [worker(count)], ...durably(new InMemoryStorage()) }),
    'durable, on IndexedDB': (count) => worker(count, durably(new IndexedDbStorage())),
  }
  const samples = {}
  for (let round = 0; round < rounds; round++) {
    for (const [name, newAgent] of Object.entries(SUBJECTS)) {
      samples[name] ??= Object.fromEntries(counts.map((count) => [count, []]))
      for (const count of counts) {
        const [agent, start] = [newAgent(count), performance.now()]
        await agent.invoke('Read them all.')
        samples[name][count].push((performance.now() - start) / count)
      }
    }
  }
  return samples
}

function print(samples, sizes) {
  const rows = Object.entries(samples).map(([name, bySize]) => {
    const [small, large] = sizes.map((size) => median(bySize[size]))
    const round = (value) => Number(value.toFixed(2))
    return [name, { [sizes[0]]: round(small), [sizes[1]]: round(large), ratio: round(large / small) }]
  })
  console.table(Object.fromEntries(rows))
}

function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]
}
