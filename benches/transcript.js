// What a long conversation costs the store in Chromium, on IndexedDB with a profile on disk.
//
//   node benches/transcript.js
//
// Times depend on the machine and its load. Compare only the ratios within one run.
import { newProfile } from '../test-support/durable/profile.js'
import { startSite } from '../test-support/durable/site.js'

const LENGTHS = [50, 5000]
const ROUNDS = 11

const site = await startSite({ asShipped: true })
const profile = newProfile()
const browser = await profile.launch()
try {
  const page = await browser.newPage()
  await page.goto(site.url)
  // A loaded machine stretches the clock far more than this.
  const devtools = await browser.newCDPSession(page)
  await devtools.send('Performance.enable')
  await page.exposeFunction('threadMs', async () => {
    const { metrics } = await devtools.send('Performance.getMetrics')
    return metrics.find(({ name }) => name === 'ThreadTime').value * 1000
  })
  const samples = await page.evaluate(takeSamples, { lengths: LENGTHS, rounds: ROUNDS })
  const rows = Object.entries(samples).map(([name, byLength]) => {
    const [short, long] = LENGTHS.map((length) => median(byLength[length]))
    const round = (value) => Number(value.toFixed(2))
    return [name, { [LENGTHS[0]]: round(short), [LENGTHS[1]]: round(long), ratio: round(long / short) }]
  })
  console.log(`Medians over ${ROUNDS} rounds, by messages in the conversation`)
  console.table(Object.fromEntries(rows))
} finally {
  await Promise.all([browser.close(), site.close()])
  profile.remove()
}

/** Runs in the page. The subjects take turns, so that a change in load falls on all. */
async function takeSamples({ lengths, rounds }) {
  const belay = await import('belay-agents')
  const { IndexedDbStorage, InMemoryStorage } = await import('belay-agents/storage')
  const { getAgentStore } = await import('belay-agents/ui')
  const { calls, says, scriptedModel } = await import('/test-support/agents/script.js')
  const CALLS = 5
  const text = () => Array.from({ length: 40 }, () => Math.random().toString(36).slice(2)).join(' ')
  const samples = {}

  function storeOn(storage, sessionId, replies = []) {
    const agent = new belay.Agent({
      model: scriptedModel(belay, replies, { requested() {} }),
      tools: [belay.tool({ name: 'clock', description: 'The time.', callback: () => 'noon' })],
      sessionManager: new belay.SessionManager({ storage, sessionId, durable: true }),
    })
    return getAgentStore(agent)
  }

  /** It is made step by step in memory, and then copied, so that its files are those of real use. */
  async function converse(sessionId, length) {
    const [memory, storage] = [new InMemoryStorage(), new IndexedDbStorage()]
    const store = storeOn(
      memory,
      sessionId,
      Array.from({ length: length / 2 }, () => says(text())),
    )
    for (let sent = 0; sent < length; sent += 2) await store.send(text())
    await Promise.all((await memory.list('')).map(async (key) => storage.write(key, await memory.read(key))))
  }

  async function round(sessionId, length) {
    const storage = new IndexedDbStorage()
    const write = storage.write.bind(storage)
    let bytes = 0
    storage.write = (key, data) => {
      if (key.includes('/transcript/')) bytes += data.length
      return write(key, data)
    }
    const busyBefore = await threadMs()
    const start = performance.now()
    const store = storeOn(storage, sessionId, [...Array.from({ length: CALLS }, () => calls('clock')), says('Noon.')])
    // With nothing to carry on, this resolves as soon as the conversation is open.
    await store.resume()
    if (store.getSnapshot().messages.length < length) throw new Error('The conversation did not open whole')
    const opened = performance.now()
    const busyOpening = (await threadMs()) - busyBefore
    const sent = performance.now()
    const unsubscribe = store.subscribe(store.getSnapshot)
    await store.send('What time is it?')
    const { status } = store.getSnapshot()
    if (status.type !== 'idle') throw status.error
    const ran = performance.now()
    unsubscribe()
    return {
      'opening (ms)': opened - start,
      'the same (ms of CPU, main thread)': busyOpening,
      'a model call and its tool (ms)': (ran - sent) / (CALLS + 1),
      'the same (bytes of transcript)': bytes / (CALLS + 1),
    }
  }

  for (const length of lengths) await converse(`chat-${length}`, length)
  for (let count = 0; count < rounds; count++) {
    for (const length of lengths) {
      for (const [name, value] of Object.entries(await round(`chat-${length}`, length))) {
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
