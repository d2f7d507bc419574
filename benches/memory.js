// How long a keyword search of 10,000 memories takes in Chromium, from IndexedDB with a profile on disk.
//
//   node benches/memory.js
//
// Times depend on the machine and its load. The floor is what IndexedDB alone takes to read the same entries.
import { newProfile } from '../test-support/durable/profile.js'
import { startSite } from '../test-support/durable/site.js'

const ENTRIES = 10_000
const PAGES = 5

const site = await startSite({ asShipped: true })
const profile = newProfile()
const browser = await profile.launch()
try {
  const page = await browser.newPage()
  const inNewPage = (work) => page.goto(site.url).then(() => page.evaluate(work, ENTRIES))
  await inNewPage(fill)
  const samples = []
  for (let round = 0; round < PAGES; round++)
    samples.push({ ...(await inNewPage(search)), floor: await inNewPage(read) })
  const floor = sorted('floor')[PAGES >> 1]
  const row = (name) => {
    const times = sorted(name)
    const median = times[times.length >> 1]
    return {
      median: Math.round(median),
      slowest: Math.round(times.at(-1)),
      'to the floor': +(median / floor).toFixed(2),
    }
  }
  function sorted(name) {
    return samples.flatMap((sample) => sample[name]).sort((a, b) => a - b)
  }
  console.log(`Milliseconds for ${ENTRIES} entries, over ${PAGES} pages`)
  console.table({
    'IndexedDB alone reads them': row('floor'),
    "a page's first search": row('first'),
    'a later search': row('later'),
    'a search after another store has added': row('afterAdd'),
  })
} finally {
  await Promise.all([browser.close(), site.close()])
  profile.remove()
}

/** Runs in the page. One transaction, since a flush for each entry would take minutes. */
async function fill(count) {
  const { IndexedDbStorage } = await import('belay-agents/storage')
  await new IndexedDbStorage().list('')
  const database = await new Promise((resolve) => {
    indexedDB.open('belay').onsuccess = ({ target }) => resolve(target.result)
  })
  const transaction = database.transaction('values', 'readwrite')
  for (let entry = 0; entry < count; entry++) {
    const words = Array.from({ length: 15 }, (_, word) => `word${(entry * 31 + word * 977) % (5 + word * 400)}`)
    const text = `# Topic ${entry}\n- The user likes ${words.join(' ')} ${entry % 5 ? 'at the café' : '東京のラーメン'}`
    transaction.objectStore('values').put(new TextEncoder().encode(text), `memory/me/topic-${entry}.md`)
  }
  await new Promise((resolve) => (transaction.oncomplete = resolve))
}

/** Runs in the page. Each query matches every entry, which is the worst case. */
async function search() {
  await import('belay-agents')
  const { FileMemoryStore } = await import('belay-agents/vended-memory-stores/file-memory-store')
  const [store, other] = [1, 2].map(() => new FileMemoryStore({ name: 'me' }))
  const time = async (round) => {
    const start = performance.now()
    const found = await store.search(`What does the user think of word${round} at a cafe in 東京?`)
    if (found.length !== 10) throw new Error(`${found.length} entries were found`)
    return performance.now() - start
  }
  const times = { first: await time(0), later: [], afterAdd: [] }
  for (let round = 1; round <= 10; round++) times.later.push(await time(round))
  for (let round = 1; round <= 4; round++) {
    await other.add(`Note ${crypto.randomUUID()}`)
    times.afterAdd.push(await time(round))
  }
  return times
}

/** Runs in the page. */
async function read() {
  const resultOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)))
  const start = performance.now()
  const values = (await resultOf(indexedDB.open('belay'))).transaction('values').objectStore('values')
  await Promise.all([values.getAllKeys(), values.getAll()].map(resultOf))
  return performance.now() - start
}
