// What durability costs a run in Chromium, on IndexedDB with a profile on disk, at two lengths of conversation.
//
//   node benches/durable.js
//
// Times depend on the machine and its load. Compare only the ratios within one run.
import { newProfile } from '../test-support/durable/profile.js'
import { startSite } from '../test-support/durable/site.js'

const LENGTHS = [200, 2000]
const ROUNDS = 15

const site = await startSite()
const profile = newProfile()
const browser = await profile.launch()
try {
  const page = await browser.newPage()
  await page.goto(site.url)
  const samples = await page.evaluate(takeSamples, { lengths: LENGTHS, rounds: ROUNDS })
  const rows = Object.entries(samples).map(([name, byLength]) => {
    const [short, long] = LENGTHS.map((length) => median(byLength[length]))
    const round = (value) => Number(value.toFixed(2))
    return [name, { [LENGTHS[0]]: round(short), [LENGTHS[1]]: round(long), ratio: round(long / short) }]
  })
  console.log(`Medians over ${ROUNDS} runs of 10 tool calls, by messages in the conversation`)
  console.table(Object.fromEntries(rows))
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

function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]
}
