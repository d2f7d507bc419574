// When an endpoint is probed, with what, and what is said of the result. The matrix checks the readings on real sockets.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, Model, ModelNetworkError, ModelRetryEvent } from 'belay-agents'
import { hang, newEndpoint, PAGE_ORIGIN, Simulation, unreachable } from '../../test-support/faults/simulation.js'
import { DUMMY_KEY, PROTOCOLS } from '../../test-support/providers/protocols.js'

const PROBES_PER_READING = 3

/** A server that is there, and has no CORS headers. */
const withoutCors = ({ init }) => (init.mode === 'no-cors' ? new Response() : unreachable())

async function newAgent(settings, protocol = PROTOCOLS.chat) {
  return new Agent({ model: await protocol.belay({ url: newEndpoint(), ...settings }) })
}

describe('probes', () => {
  for (const protocol of Object.values(PROTOCOLS).filter(({ wraps }) => !wraps)) {
    test(`on ${protocol.name} go only to the endpoint, with no key, cookie, query or body`, async (t) => {
      const page = new Simulation(t)
      const agent = await newAgent({ url: `${newEndpoint()}/v1?token=${DUMMY_KEY}` }, protocol)
      await page.settle(agent.invoke('Hi'))

      const [request] = page.requests
      assert.equal(page.probes.length, 2 * PROBES_PER_READING)
      for (const { url, init } of page.probes) {
        assert.deepEqual([url, init.credentials, init.body], [request.url.split('?')[0], 'omit', undefined])
        for (const [name, value] of init.headers) assert.equal(value, name === 'content-type' ? 'application/json' : '')
      }
      assert.deepEqual([...page.probes[0].init.headers.keys()], [...request.init.headers.keys()])
    })
  }

  test('one failure is worth none, however many agents have it', async (t) => {
    const page = new Simulation(t)
    page.respond = () => (page.now === 0 ? unreachable() : page.hello())
    const url = newEndpoint()
    const agents = [await newAgent({ url }), await newAgent({ url })]
    assert.equal(String(await page.settle(Promise.all(agents.map((agent) => agent.invoke('Hi'))))), 'Hello,Hello')
    assert.deepEqual(page.probes, [])
  })

  test("the second failure's retry event has the diagnosis, within a second", async (t) => {
    const page = new Simulation(t)
    page.respond = withoutCors
    const agent = await newAgent()
    const seen = []
    agent.addHook(ModelRetryEvent, ({ error }) => void seen.push([error.diagnosis, page.now < 1000]))
    const { message } = await page.settle(agent.invoke('Hi'))
    assert.deepEqual(seen.slice(0, 2).flat(), [undefined, true, 'cors', true])
    assert.match(message, /^Failed to fetch\. A server answers at [^ ]+, but/)
    assert.equal(message.split(PAGE_ORIGIN).length, 2, 'the advice is given once')
  })

  for (const [how, answerProbe] of Object.entries({ answered: withoutCors, 'left hanging': hang })) {
    test(`fifty agents share their readings, and fail within 13 s, if probes are ${how}`, async (t) => {
      const page = new Simulation(t)
      page.respond = (call) => (call.isProbe ? page.after(50).then(() => answerProbe(call)) : unreachable())
      const url = newEndpoint()
      const agents = await Promise.all(Array.from({ length: 50 }, () => newAgent({ url })))
      const errors = await page.settle(Promise.all(agents.map((agent) => agent.invoke('Hi').catch((error) => error))))

      const isAnswered = answerProbe === withoutCors
      assert.deepEqual(new Set(errors.map(({ diagnosis }) => diagnosis)), new Set([isAnswered ? 'cors' : undefined]))
      assert.equal(page.probes.length, (isAnswered ? 2 : 3) * PROBES_PER_READING)
      assert.ok(page.probes.every(({ init }) => init.signal.aborted))
      assert.ok(page.now <= 13_000, `${page.now} ms`)
    })
  }

  test('a link too slow for the first reading still gets its diagnosis within 13 s', async (t) => {
    const page = new Simulation(t)
    page.respond = (call) => page.after(call.isProbe ? 3000 : 50).then(() => withoutCors(call))
    assert.equal((await page.settle((await newAgent()).invoke('Hi'))).diagnosis, 'cors')
    assert.ok(page.now <= 13_000, `${page.now} ms`)
  })

  test('the last reading overrules the first', async (t) => {
    const page = new Simulation(t)
    page.respond = (call) => (page.now < 5000 ? unreachable() : withoutCors(call))
    const { retryHistory } = await page.settle((await newAgent()).invoke('Hi'))
    assert.deepEqual([retryHistory.errors[1].diagnosis, retryHistory.errors.at(-1).diagnosis], ['unreachable', 'cors'])
  })

  test('a run that is cancelled in its reading leaves the next run able to take one', async (t) => {
    const page = new Simulation(t)
    const url = newEndpoint()
    const [first, second] = [await newAgent({ url }), await newAgent({ url })]
    page.respond = (call) => (call.isProbe ? hang(call) : unreachable())
    page.at(1000, () => first.cancel())
    assert.equal((await page.settle(first.invoke('Hi'))).stopReason, 'cancelled')
    page.respond = withoutCors
    assert.equal((await page.settle(second.invoke('Hi'))).diagnosis, 'cors')
  })

  test('with no retry strategy, the one failure is diagnosed', async (t) => {
    const page = new Simulation(t)
    page.respond = withoutCors
    const agent = new Agent({ model: await PROTOCOLS.chat.belay({ url: newEndpoint() }), retryStrategy: null })
    assert.equal((await page.settle(agent.invoke('Hi'))).diagnosis, 'cors')
  })
})

describe('no probe is sent', () => {
  async function assertUnprobed(page, agent, diagnosis, message) {
    const error = await page.settle(agent.invoke('Hi'))
    assert.deepEqual([error.kind, error.diagnosis, page.probes], ['connect', diagnosis, []])
    assert.match(error.message, message)
    return error
  }

  test('with diagnose: false', async (t) => {
    await assertUnprobed(new Simulation(t), await newAgent({ diagnose: false }), undefined, /Likely causes are CORS/)
  })

  test("under the user's own fetch", async (t) => {
    await assertUnprobed(new Simulation(t), await newAgent({ fetch: unreachable }), undefined, /Likely causes are CORS/)
  })

  test("to the page's own origin", async (t) => {
    const page = new Simulation(t)
    const { message } = await assertUnprobed(page, await newAgent({ url: '/api/llm' }), 'unreachable', /is unreachable/)
    assert.doesNotMatch(message, /CORS/)
  })

  test('from a server', async (t) => {
    const page = new Simulation(t, { isPage: false })
    const { message } = await assertUnprobed(page, await newAgent(), 'unreachable', /is unreachable/)
    assert.doesNotMatch(message, /CORS/)
  })

  test('to an endpoint that has answered', async (t) => {
    const page = new Simulation(t)
    const agent = await newAgent()
    page.respond = () => (page.fetches.length === 1 ? page.hello() : unreachable())
    await page.settle(agent.invoke('Hi'))
    await assertUnprobed(page, agent, undefined, /has answered before.* expired key/)
  })
})

describe('a violation of the Content Security Policy', () => {
  async function failWith(t, violationFor) {
    const page = new Simulation(t)
    const url = newEndpoint()
    const violation = { disposition: 'enforce', effectiveDirective: 'connect-src', ...violationFor(url) }
    page.respond = () => {
      if (page.fetches.length > 1) return page.hello()
      page.at(page.now + 2, () => page.dispatch('securitypolicyviolation', violation))
      unreachable()
    }
    return page.settle((await newAgent({ url })).invoke('Hi'))
  }

  test('at the endpoint is named, and not retried', async (t) => {
    const error = await failWith(t, (url) => ({ blockedURI: `${url}/chat/completions` }))
    assert.deepEqual([error.kind, error.diagnosis, error.isRetryable], ['blocked', 'csp', false])
  })

  const harmless = {
    'that is only reported': (url) => ({ blockedURI: url, disposition: 'report' }),
    'of another directive': (url) => ({ blockedURI: url, effectiveDirective: 'img-src' }),
    'at another origin': () => ({ blockedURI: newEndpoint() }),
  }
  for (const [name, violationFor] of Object.entries(harmless)) {
    test(`${name} does not turn a blip into a failure`, async (t) => {
      assert.equal(String(await failWith(t, violationFor)), 'Hello')
    })
  }
})

describe('a custom model', () => {
  class CustomModel extends Model {
    attempts = 0
    /** Throws, to fail an attempt. */
    connect = unreachable
    getConfig() {
      return {}
    }
    updateConfig() {}
    async *stream() {
      this.attempts++
      this.connect()
      yield { type: 'modelMessageStartEvent', role: 'assistant' }
      yield { type: 'modelContentBlockDeltaEvent', delta: { type: 'textDelta', text: 'Hello' } }
      yield { type: 'modelContentBlockStopEvent' }
      yield { type: 'modelMessageStopEvent', stopReason: 'endTurn' }
    }
  }
  const invoke = (page, model) => page.settle(new Agent({ model }).invoke('Hi'))

  function violate(page, blockedURI) {
    page.dispatch('securitypolicyviolation', { disposition: 'enforce', effectiveDirective: 'connect-src', blockedURI })
    unreachable()
  }

  test('that has never answered fails within 13 s, with the likely causes and no probe', async (t) => {
    const page = new Simulation(t)
    const error = await invoke(page, new CustomModel())
    assert.ok(error instanceof ModelNetworkError)
    assert.match(error.message, /Failed to fetch.* CORS, a Content Security Policy \(CSP\), a wrong URL or key/)
    assert.ok(page.now >= 12_000 && page.now <= 13_000)
    assert.deepEqual(page.fetches, [])
  })

  test('that has answered gets all six attempts, which another of its class does not', async (t) => {
    const page = new Simulation(t)
    const [proven, fresh] = [Object.assign(new CustomModel(), { connect() {} }), new CustomModel()]
    t.mock.method(Math, 'random', () => 0.99)
    await invoke(page, proven)
    Object.assign(proven, { connect: unreachable, attempts: 0 })
    await invoke(page, proven)
    await invoke(page, fresh)
    assert.deepEqual([proven.attempts, fresh.attempts], [6, 5])
  })

  test('has a violation during its attempt named', async (t) => {
    const page = new Simulation(t)
    const url = newEndpoint()
    const model = Object.assign(new CustomModel(), { connect: () => violate(page, `${url}/v1?key=${DUMMY_KEY}`) })
    const error = await invoke(page, model)
    assert.deepEqual([error.diagnosis, model.attempts], ['csp', 1])
    assert.ok(error.message.endsWith(`Add ${url} to its connect-src.`))
  })

  test("that has answered is not blamed for another script's violation", async (t) => {
    const page = new Simulation(t)
    const model = new CustomModel()
    model.connect = () => model.attempts === 2 && violate(page, newEndpoint())
    await invoke(page, model)
    assert.deepEqual([String(await invoke(page, model)), model.attempts], ['Hello', 3])
  })

  test('is waited for while the page is offline', async (t) => {
    const page = new Simulation(t)
    const model = Object.assign(new CustomModel(), { connect: () => navigator.onLine || unreachable() })
    page.setOnline(false)
    page.at(60_000, () => page.setOnline(true))
    assert.equal(String(await invoke(page, model)), 'Hello')
  })

  test('that throws one error object again and again has the advice on it once', async (t) => {
    const page = new Simulation(t)
    const error = new ModelNetworkError('No way through')
    const model = new CustomModel()
    model.connect = () => {
      throw error
    }
    page.setOnline(false)
    page.at(5000, () => page.setOnline(true))
    assert.equal(await invoke(page, model), error)
    assert.match(error.message, /^No way through\. No response has come [^.]+\. Likely causes [^.]+\.$/)
    assert.equal(error.diagnosis, undefined)
  })

  test('with a bug is not retried', async (t) => {
    const model = Object.assign(new CustomModel(), { connect: undefined })
    assert.deepEqual([(await invoke(new Simulation(t), model)).name, model.attempts], ['ModelError', 1])
  })
})
