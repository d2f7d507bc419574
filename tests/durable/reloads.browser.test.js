// Durable runs in Chromium, with a profile on disk.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { InMemoryStorage } from 'belay-agents/storage'
import { kill, newProfile, PLAIN_HOST } from '../../test-support/durable/profile.js'
import { startSite } from '../../test-support/durable/site.js'
import { exercise } from '../../test-support/storage-contract.js'
import { assertChildrenKeptPromises, assertPromisesKept } from './promises.js'

const site = await startSite()
const profile = newProfile()
let browser = await profile.launch()
after(async () => {
  await Promise.all([browser.close(), site.close()])
  profile.remove()
})

/** A tab whose globals include trip.js, `IndexedDbStorage`, and `notes` with a `note` that adds to them. */
async function openTab(t, url = site.url) {
  const page = await browser.newPage()
  t.after(() => page.close())
  await page.goto(url)
  await page.evaluate(async () => {
    const notes = []
    const failure = (promise) => promise.then(String, String)
    const modules = [await import('belay-agents/storage'), await import('/test-support/durable/trip.js')]
    Object.assign(globalThis, ...modules, { notes, note: (text) => notes.push(text), failure })
  })
  return page
}

test('IndexedDbStorage answers as InMemoryStorage does', async (t) => {
  const page = await openTab(t)
  const inPage = async () =>
    (await import('/test-support/storage-contract.js')).exercise(new IndexedDbStorage({ name: 'a' }))
  assert.deepEqual(await page.evaluate(inPage), await exercise(new InMemoryStorage()))
})

test('a run survives the browser being killed between the results of two tools', async (t) => {
  const notes = []
  const first = await openTab({ after() {} })
  const startUntilSearched = () =>
    new Promise((resolve) => {
      const work = (name) => name === 'book' && new Promise(() => {})
      carryOn(tripAgent({ storage: new IndexedDbStorage(), sessionId: 'killed', note, work }), (text) => {
        note(text)
        if (text === 'saw search ok') resolve(notes)
      })
    })
  notes.push(...(await first.evaluate(startUntilSearched)), 'cut')
  await kill(browser)

  browser = await profile.launch()
  const second = await openTab(t)
  const { found, left } = await second.evaluate(() =>
    carryOn(tripAgent({ storage: new IndexedDbStorage(), sessionId: 'killed', note }), note),
  )
  assert.equal(found.unfinished, true)
  assertPromisesKept([...notes, ...(await second.evaluate(() => notes))], left)
  assert.match(left.history[2][1], /outcome is unknown/)
  const keys = await second.evaluate(() => new IndexedDbStorage().list('session/killed/'))
  assert.deepEqual(keys, ['session/killed/scopes/agent/agent/snapshots/snapshot_latest.json'])
})

test("a reload inside a grandchild's tool repeats nothing, and the parent gets its child's real answer", async (t) => {
  const page = await openTab(t)
  async function runHouse(hangsIn) {
    const { IndexedDbStorage } = await import('belay-agents/storage')
    const { houseAgent } = await import('/test-support/durable/house.js')
    const { carryOn } = await import('/test-support/durable/trip.js')
    const notes = []
    const note = (text) => notes.push(text)
    return new Promise((resolve, reject) => {
      const work = (name) => name === hangsIn && new Promise(() => resolve({ notes }))
      const agent = houseAgent({ storage: new IndexedDbStorage(), sessionId: 'house', note, work })
      carryOn(agent, note).then((outcome) => resolve({ notes, ...outcome }), reject)
    })
  }
  const before = await page.evaluate(runHouse, 'pay')
  await page.reload()
  const { notes, found, left } = await page.evaluate(runHouse)
  assert.equal(found.unfinished, true)
  assertChildrenKeptPromises([...before.notes, 'cut', ...notes], left)
  assert.match(left.history[2][0], /^plumber\(measure ok, supplier\(quote ok, .*unknown\.\)\)$/)
  assert.deepEqual(
    notes.filter((note) => note.startsWith('ran')),
    ['ran file'],
  )
})

test("a tab can wait for another's lock, and then has caught up", async (t) => {
  const [first, second] = [await openTab(t), await openTab(t)]
  const newAgent = () => {
    const work = (name) => name === 'notify' && new Promise(() => globalThis.isNotifying())
    globalThis.agent = tripAgent({ storage: new IndexedDbStorage(), sessionId: 'waits', work })
    globalThis.conversation = agent.sessionManager.conversationOf(agent)
  }
  await Promise.all([first, second].map((page) => page.evaluate(newAgent)))
  await first.evaluate(
    () => new Promise((resolve) => Object.assign(globalThis, { isNotifying: resolve }) && carryOn(agent)),
  )
  const whileHeld = await second.evaluate(async () => {
    const refusal = await failure(conversation.hold())
    globalThis.waiting = conversation
      .hold({ wait: true })
      .then((release) => release().then(() => agent.messages.length))
    return refusal.split(':')[0]
  })
  assert.equal(whileHeld, 'ConcurrentInvocationError')
  await first.close()
  assert.equal(await second.evaluate(() => waiting), 3)
})

test('a second tab is refused while the first runs, and takes over when that one closes', async (t) => {
  const [first, second] = [await openTab(t), await openTab(t)]
  await second.evaluate(() => {
    globalThis.agent = tripAgent({ storage: new IndexedDbStorage(), sessionId: 'tabs', note })
    return agent.initialize()
  })
  const startUntilNotifying = () =>
    new Promise((resolve) => {
      const work = (name) => name === 'notify' && new Promise(() => resolve(notes))
      carryOn(tripAgent({ storage: new IndexedDbStorage(), sessionId: 'tabs', note, work }), note)
    })
  const earlier = await first.evaluate(startUntilNotifying)
  assert.match(await second.evaluate(() => failure(agent.invoke('Me too'))), /^ConcurrentInvocationError: Another tab/)

  await first.close()
  await second.waitForFunction(() => {
    navigator.locks.query().then(({ held }) => Object.assign(globalThis, { isFree: held.length === 0 }))
    return globalThis.isFree
  })
  // Its agent still has the empty conversation that it started with.
  const [later, left] = await second.evaluate(() => agent.resume().then(() => [notes, stateOf(agent)]))
  assert.deepEqual(later, ['asked 2'])
  assertPromisesKept([...earlier, 'cut', ...later], left)
})

test('a full quota stops the run before the next tool, and it goes on when there is room', async (t) => {
  // An origin of its own, since Chromium remembers for a while how much room an origin has.
  const origin = site.url.replace('127.0.0.1', 'localhost')
  const page = await openTab(t, origin)
  const devtools = await browser.newCDPSession(page)
  await devtools.send('Storage.overrideQuotaForOrigin', { origin, quotaSize: 300_000 })
  const error = await page.evaluate(() => {
    // Random, so that the browser cannot compress it.
    const photo = Array.from({ length: 100_000 }, () => Math.random().toString(36)).join('')
    const work = (name) => name === 'pay' && agent.appState.set('photo', photo)
    globalThis.agent = tripAgent({ storage: new IndexedDbStorage(), note, work })
    return failure(carryOn(agent, note))
  })
  assert.match(error, /^StorageError: Could not write "session\/.*quota is full/)
  assert.equal(await page.evaluate(() => notes.at(-1)), 'ran pay')

  const stored = await page.evaluate(async () => {
    const other = tripAgent({ storage: new IndexedDbStorage() })
    await other.initialize()
    return stateOf(other)
  })
  assert.deepEqual([stored.appState, stored.unfinished], [{ search: 'done', book: 'done' }, true])

  await devtools.send('Storage.overrideQuotaForOrigin', { origin })
  const [notes, left] = await page.evaluate(() => carryOn(agent, note).then(({ left }) => [notes, left]))
  assertPromisesKept(notes, left)
  assert.equal(left.history[2][2], 'pay ok')
})

for (const [name, url, cause] of [
  ['IndexedDB', `${site.url}/sandboxed`, /^StorageError: Could not read .* denies this page storage/],
  ['Web Locks', site.url.replace('127.0.0.1', PLAIN_HOST), /^StorageError: .* need Web Locks.* HTTPS or localhost/],
]) {
  test(`without ${name}, nothing runs and the error says why`, async (t) => {
    const page = await openTab(t, url)
    assert.match(
      await page.evaluate(() => failure(carryOn(tripAgent({ storage: new IndexedDbStorage(), note })))),
      cause,
    )
    assert.deepEqual(await page.evaluate(() => notes), [])
  })
}

test('a session that is not durable needs no Web Locks', async (t) => {
  const page = await openTab(t, site.url.replace('127.0.0.1', PLAIN_HOST))
  const trip = () => page.evaluate(() => carryOn(tripAgent({ storage: new IndexedDbStorage(), durable: false })))
  const { left } = await trip()
  assert.deepEqual([left.history.at(-1), (await trip()).found], [['All done'], left])
})

test('an open storage lets its database be deleted or upgraded, and refuses a newer one', async (t) => {
  const page = await openTab(t)
  const [afterDelete, afterUpgrade, kept] = await page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)))
    const storage = new IndexedDbStorage({ name: 'changing' })
    await storage.write('old', Uint8Array.of(1))
    await done(indexedDB.deleteDatabase('changing'))
    await storage.write('new', Uint8Array.of(2))
    const keys = await storage.list('')
    const newer = await done(indexedDB.open('changing', 2))
    const error = await failure(storage.write('new', Uint8Array.of(3)))
    return [keys, error, [...(await done(newer.transaction('values').objectStore('values').get('new')))]]
  })
  assert.deepEqual([afterDelete, kept], [['new'], [2]])
  assert.match(afterUpgrade, /^StorageError: .* from a newer version of Belay/)
})

test('a connection that the browser closed or lost without an event is opened again', async (t) => {
  const page = await openTab(t)
  const found = await page.evaluate(async () => {
    const { transaction } = IDBDatabase.prototype
    const FAULTS = {
      closed(database, args) {
        database.close()
        return transaction.apply(database, args)
      },
      lost() {
        throw new DOMException('Connection to Indexed Database server lost', 'UnknownError')
      },
      aborted(database, args) {
        const doomed = transaction.apply(database, args)
        queueMicrotask(() => doomed.abort())
        return doomed
      },
    }
    const found = []
    for (const [name, fault] of Object.entries(FAULTS)) {
      const storage = new IndexedDbStorage({ name })
      const afterFault = (use) => {
        let broken
        IDBDatabase.prototype.transaction = function (...args) {
          broken ??= this
          return this === broken ? fault(this, args) : transaction.apply(this, args)
        }
        return use()
      }
      await afterFault(() => Promise.all(['a', 'b', 'c'].map((key) => storage.write(key, Uint8Array.of(7)))))
      await afterFault(() => Promise.all(['a', 'b'].map((key) => storage.delete(key))))
      found.push([await afterFault(() => storage.list('')), ...(await afterFault(() => storage.read('c')))])
    }
    return found
  })
  assert.deepEqual(found, Array(3).fill([['c'], 7]))
})

test('a change that is tried again does not undo a later one, and fails if that one does', async (t) => {
  const page = await openTab(t)
  const found = await page.evaluate(async () => {
    const { transaction } = IDBDatabase.prototype
    const storage = new IndexedDbStorage({ name: 'order' })
    const found = []
    // A number is written, and null deletes.
    for (const [first, second, aborts] of [
      [1, 2, 1],
      [1, null, 1],
      [null, 2, 1],
      [1, 2, 2],
      [1, 2, 4],
    ]) {
      await storage.write('key', Uint8Array.of(9))
      let left = aborts
      IDBDatabase.prototype.transaction = function (...args) {
        const made = transaction.apply(this, args)
        if (left-- > 0) queueMicrotask(() => made.abort())
        return made
      }
      const change = (value) => (value ? storage.write('key', Uint8Array.of(value)) : storage.delete('key'))
      const outcomes = await Promise.allSettled([change(first), change(second)])
      found.push([(await storage.read('key'))?.[0] ?? null, outcomes.filter(({ reason }) => reason).length])
    }
    return found
  })
  assert.deepEqual(found, [
    [2, 0],
    [null, 0],
    [2, 0],
    [2, 0],
    [9, 2],
  ])
})

test('a cancel does not wait for a Web Lock, and one that is granted late is let go', async (t) => {
  const page = await openTab(t)
  const outcome = await page.evaluate(async () => {
    const agent = tripAgent({ storage: new IndexedDbStorage(), sessionId: 'late-lock' })
    const request = navigator.locks.request.bind(navigator.locks)
    let grant
    navigator.locks.request = (...args) => {
      agent.cancel()
      return new Promise((resolve) => (grant = () => request(...args).then(resolve)))
    }
    const { stopReason } = await agent.invoke('hi')
    await grant()
    return [stopReason, (await navigator.locks.query()).held]
  })
  assert.deepEqual(outcome, ['cancelled', []])
})
