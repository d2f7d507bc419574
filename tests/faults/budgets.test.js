// How long a call keeps trying: first contact, offline spells, a time budget, and the delay that a server names.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, DefaultModelRetryStrategy, ModelRetryEvent } from 'belay-agents'
import { hang, newEndpoint, Simulation, unreachable } from '../../test-support/faults/simulation.js'
import { DUMMY_KEY, PROTOCOLS, refusalResponse } from '../../test-support/providers/protocols.js'

/** Not loopback, which works offline. The name is reserved, and only a stub sees it. */
let remotes = 0
const newRemote = () => `https://model-${++remotes}.test`

/** Without probes, whose time is the business of probes.slow.test.js. */
async function setUp(t, strategy = {}, url = newEndpoint()) {
  const page = new Simulation(t)
  const model = await PROTOCOLS.chat.belay({ url, diagnose: false })
  const agent = new Agent({ model, retryStrategy: new DefaultModelRetryStrategy(strategy) })
  const delays = []
  agent.addHook(ModelRetryEvent, ({ delayMs }) => void delays.push(delayMs))
  return { page, delays, invoke: () => page.settle(agent.invoke('Hi')) }
}

function assertNear(actualMs, expectedMs) {
  assert.ok(actualMs >= expectedMs && actualMs <= expectedMs + 50, `${actualMs} ms is not just after ${expectedMs} ms`)
}

describe('firstContactMs', () => {
  for (const [options, deadlineMs] of [
    [{}, 12_000],
    [{ firstContactMs: 2000 }, 2000],
  ]) {
    test(`an endpoint that never answers gets a last attempt at ${deadlineMs} ms`, async (t) => {
      const { page, invoke } = await setUp(t, options)
      const error = await invoke()
      assertNear(page.requests.at(-1).atMs, deadlineMs)
      assertNear(page.now, deadlineMs)
      assert.equal(error.retryHistory.errors.length, page.requests.length)
    })
  }

  test('that last attempt may succeed', async (t) => {
    const { page, invoke } = await setUp(t)
    page.respond = () => (page.now < 12_000 ? unreachable() : page.hello())
    assert.equal(String(await invoke()), 'Hello')
  })

  test('it never aborts a request that is pending', async (t) => {
    const { page, invoke } = await setUp(t)
    page.respond = () => (page.requests.length === 1 ? unreachable() : page.after(60_000).then(() => page.hello()))
    assert.equal(String(await invoke()), 'Hello')
    assert.equal(page.requests.length, 2)
  })

  test('any readable response lifts it, for every model at that origin, and 20 s of outage are survived', async (t) => {
    const url = newEndpoint()
    const { page, invoke } = await setUp(t, {}, `${url}/other`)
    page.respond = () => refusalResponse(PROTOCOLS.chat.refusals.badRequest)
    await page.settle(new Agent({ model: await PROTOCOLS.chat.belay({ url }) }).invoke('Hi'))

    t.mock.method(Math, 'random', () => 0)
    page.respond = () => (page.now < 20_000 ? unreachable() : page.hello())
    assert.equal(String(await invoke()), 'Hello')
  })

  test('an outage that also fails the function which fetches the key is survived as long', async (t) => {
    const page = new Simulation(t)
    const isDown = () => page.requests.length > 0 && page.now < 20_000
    const apiKey = async () => (isDown() ? unreachable() : DUMMY_KEY)
    const agent = new Agent({ model: await PROTOCOLS.chat.belay({ url: newEndpoint(), apiKey }) })
    page.respond = () => page.hello()
    await page.settle(agent.invoke('Hi'))
    assert.equal(String(await page.settle(agent.invoke('Hi again'))), 'Hello')
  })
})

test('an error body that never ends holds the error up for 2 s', async (t) => {
  const { page, invoke } = await setUp(t)
  const body = new ReadableStream({ start: (body) => body.enqueue(Buffer.from('No such model')) })
  page.respond = () => new Response(body, { status: 400 })
  assert.match((await invoke()).message, /HTTP 400: No such model/)
  assert.equal(page.now, 2000)
})

describe('offlineMs', () => {
  async function setUpOffline(t, strategy, url = newRemote()) {
    const scene = await setUp(t, strategy, url)
    scene.page.setOnline(false)
    return scene
  }

  test('the online event ends the wait at once, and no attempt was spent', async (t) => {
    const { page, invoke } = await setUpOffline(t, { maxAttempts: 2 })
    page.respond = () => (navigator.onLine ? page.hello() : unreachable())
    page.at(200_500, () => page.setOnline(true))
    assert.equal(String(await invoke()), 'Hello')
    assertNear(page.requests.at(-1).atMs, 200_500)
  })

  test('a browser that is wrong about being offline is found out within seconds', async (t) => {
    const { page, invoke } = await setUpOffline(t)
    page.respond = () => (page.now < 100_000 ? unreachable() : page.hello())
    assert.equal(String(await invoke()), 'Hello')
    assert.ok(page.now <= 105_000)
  })

  for (const [options, deadlineMs] of [
    [{}, 300_000],
    [{ offlineMs: 20_000 }, 20_000],
    [{ offlineMs: 0 }, 0],
  ]) {
    test(`a spell longer than ${deadlineMs} ms ends in the diagnosis offline`, async (t) => {
      const { page, invoke } = await setUpOffline(t, options)
      const error = await invoke()
      assert.equal(error.diagnosis, 'offline')
      assert.match(error.message, /^Failed to fetch\. The browser says that it is offline/)
      assertNear(page.now, deadlineMs)
    })
  }

  test('the first-contact clock stands still meanwhile', async (t) => {
    const { page, invoke } = await setUpOffline(t)
    page.at(100_000, () => page.setOnline(true))
    assert.equal((await invoke()).diagnosis, undefined)
    assertNear(page.now, 112_000)
  })

  test('a reply that breaks as the link goes down is waited for too', async (t) => {
    const { page, invoke } = await setUpOffline(t, { maxAttempts: 1 })
    const broken = () =>
      new Response(new ReadableStream({ pull: (body) => body.error(new TypeError('network error')) }))
    page.respond = () => (navigator.onLine ? page.hello() : broken())
    page.at(30_000, () => page.setOnline(true))
    assert.equal(String(await invoke()), 'Hello')
  })

  test('a server on this machine is not waited for', async (t) => {
    const { page, invoke } = await setUpOffline(t, {}, newEndpoint())
    assert.equal((await invoke()).diagnosis, undefined)
    assertNear(page.now, 12_000)
  })
})

describe('maxElapsedMs', () => {
  const faults = {
    'server errors': () => refusalResponse(PROTOCOLS.chat.refusals.server),
    'a delay that the server names': () =>
      refusalResponse({ ...PROTOCOLS.chat.refusals.throttle, headers: { 'retry-after': '3' } }),
    'first contact': unreachable,
    'an offline spell': () => {
      navigator.onLine = false
      unreachable()
    },
  }
  for (const [name, fault] of Object.entries(faults)) {
    test(`no wait ends past it, with ${name}`, async (t) => {
      const { page, invoke } = await setUp(t, { maxElapsedMs: 5000 }, newRemote())
      page.respond = fault
      assert.equal((await invoke()).retryHistory.reason, 'maxRetriesExceeded')
      assert.ok(page.requests.at(-1).atMs <= 5000)
    })
  }

  test('the time in requests counts, but none is cut short', async (t) => {
    const { page, invoke } = await setUp(t, { maxElapsedMs: 5000 })
    page.respond = (call) => Promise.race([hang(call), page.after(8000).then(faults['server errors'])])
    assert.equal((await invoke()).name, 'ModelServerError')
    assert.equal(page.requests.length, 1)
  })
})

describe('Retry-After', () => {
  async function throttledOnce(t, headers) {
    const { page, delays, invoke } = await setUp(t)
    t.mock.method(Math, 'random', () => 0.5)
    const refusal = { ...PROTOCOLS.chat.refusals.throttle, headers: headers() }
    page.respond = () => (page.requests.length === 1 ? refusalResponse(refusal) : page.hello())
    return { outcome: await invoke(), delays, page }
  }
  const named = (value) => () => ({ 'retry-after': value })
  const dateIn = (ms) => new Date(Date.now() + ms).toUTCString()

  const kept = [
    ['seconds', named('7'), 7000],
    ['a fraction', named(' 1.5 '), 1500],
    ['zero', named('0'), 0],
    ['a whole minute', named('60'), 60_000],
    ['milliseconds', () => ({ 'retry-after-ms': '250', 'retry-after': '9' }), 250],
    ["a date, by the server's clock", () => ({ date: dateIn(-900_000), 'retry-after': dateIn(-890_000) }), 10_000],
  ]
  for (const [name, headers, delayMs] of kept) {
    test(`${name} is waited for, plus a little`, async (t) => {
      const { outcome, page } = await throttledOnce(t, headers)
      assert.deepEqual([String(outcome), page.requests[1].atMs], ['Hello', delayMs + 125])
    })
  }

  for (const value of ['61', '2147484', '4294968', '9'.repeat(400), 'Fri, 31 Dec 9999 23:59:59 GMT']) {
    test(`${value.slice(0, 30)} is too long to wait for, and the error says how long`, async (t) => {
      const { outcome, page } = await throttledOnce(t, named(value))
      assert.deepEqual([outcome.name, page.now], ['ModelThrottledError', 0])
      assert.ok(outcome.retryAfterMs > 60_000 && Number.isFinite(outcome.retryAfterMs))
    })
  }

  for (const value of ['-1', '-0.5', '', 'soon', 'NaN', 'Infinity', '0x10', '5, 5', 'Thu, 01 Jan 1970 00:00:00 GMT']) {
    test(`"${value}" is ignored, for the usual backoff`, async (t) => {
      const { outcome, delays } = await throttledOnce(t, named(value))
      assert.deepEqual([String(outcome), delays], ['Hello', [2000]])
    })
  }
})
