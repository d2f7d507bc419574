// How long the list of 1,000 threads takes to load in Chromium, from IndexedDB with a profile on disk.
//
//   node benches/threads.js
//
// Times depend on the machine and its load. The ratio says whether the size of the threads matters.
import { newProfile } from '../test-support/durable/profile.js'
import { startSite } from '../test-support/durable/site.js'

const THREADS = 1000
const KEYS_PER_THREAD = [1, 50]
const ROUNDS = 7

const site = await startSite({ asShipped: true })
const profile = newProfile()
const browser = await profile.launch()
try {
  const page = await browser.newPage()
  /** Each sample has a page of its own, so no code is warm and no connection is open. */
  const inNewPage = (work, keys) => page.goto(site.url).then(() => page.evaluate(work, { count: THREADS, keys }))
  const first = []
  for (const keys of KEYS_PER_THREAD) {
    await inNewPage(storeSessions, keys)
    first.push((await inNewPage(load, keys)).listed)
  }
  const samples = KEYS_PER_THREAD.map(() => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, keys] of KEYS_PER_THREAD.entries())
      samples[index].push({ ...(await inNewPage(load, keys)), floor: await inNewPage(readRecords, keys) })
  }
  const medians = (name) => samples.map((each) => median(each.map((sample) => sample[name])))
  console.log(`Milliseconds for ${THREADS} threads, by keys in each. Medians of ${ROUNDS}, but for the last row`)
  console.table({
    'the list is shown': row(medians('listed')),
    'IndexedDB alone reads the same records': row(medians('floor')),
    'the search for other sessions has ended': row(medians('searched')),
    'sessions with no record are shown, once': row(first),
  })
} finally {
  await Promise.all([browser.close(), site.close()])
  profile.remove()
}

/** Runs in the page. Copies one real session, in one transaction, since a flush for each key would take minutes. */
async function storeSessions({ count, keys }) {
  const belay = await import('belay-agents')
  const { IndexedDbStorage } = await import('belay-agents/storage')
  const { says, scriptedModel } = await import('/test-support/agents/script.js')
  const storage = new IndexedDbStorage({ name: `keys-${keys}` })
  const sessionManager = new belay.SessionManager({ storage, sessionId: 'first' })
  const model = scriptedModel(belay, [says('By train.')], { requested() {} })
  await new belay.Agent({ model, sessionManager }).invoke('How do I get from Lisbon to Tallinn without flying, in May?')
  const [latest] = await storage.list('')
  const snapshot = await storage.read(latest)
  const database = await new Promise((resolve) => {
    indexedDB.open(`keys-${keys}`).onsuccess = ({ target }) => resolve(target.result)
  })
  const transaction = database.transaction('values', 'readwrite')
  const values = transaction.objectStore('values')
  for (let thread = 1; thread < count; thread++) {
    const id = crypto.randomUUID()
    values.put(snapshot, latest.replace('first', id))
    for (let key = 1; key < keys; key++) values.put(snapshot, `session/${id}/scopes/agent/agent/more/${key}`)
  }
  await new Promise((resolve) => (transaction.oncomplete = resolve))
}

/** Runs in the page. From `createThreads` to a subscriber that is given all the threads, which includes its frame. */
async function load({ count, keys }) {
  const { IndexedDbStorage } = await import('belay-agents/storage')
  const { createThreads } = await import('belay-agents/ui')
  const start = performance.now()
  const threads = createThreads({ storage: new IndexedDbStorage({ name: `keys-${keys}` }), createAgent() {} })
  const refreshed = threads.refresh()
  await new Promise((resolve) => threads.subscribe(() => threads.getSnapshot().threads.length === count && resolve()))
  const listed = performance.now() - start
  await refreshed
  return { listed, searched: performance.now() - start }
}

/** Runs in the page. The floor: opening the database, and one read. */
async function readRecords({ keys }) {
  const resultOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)))
  const start = performance.now()
  const values = (await resultOf(indexedDB.open(`keys-${keys}`))).transaction('values').objectStore('values')
  await resultOf(values.getAll(IDBKeyRange.bound('belay.threads/', 'belay.threads0')))
  return performance.now() - start
}

function row([small, large]) {
  const [few, many] = KEYS_PER_THREAD
  return { [few]: Math.round(small), [many]: Math.round(large), ratio: Number((large / small).toFixed(2)) }
}

function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]
}
