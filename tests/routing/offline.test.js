// A router in a simulated page that loses its connection. Requests go to a stub `fetch`, and the clock is driven.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { calls } from '../../test-support/agents/script.js'
import { hang, newEndpoint, Simulation, unreachable } from '../../test-support/faults/simulation.js'
import { warnings } from '../../test-support/logs.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { DUMMY_KEY as apiKey } from '../../test-support/providers/protocols.js'
import { modelOf, times } from '../../test-support/retry.js'

const { Agent, ClassifierStrategy, ModelError, ModelNetworkError, ModelRouter, ModelServerError } = belay
const { RoutingCandidate, tool } = belay

const at = (baseURL) => new OpenAIModel({ api: 'chat', apiKey, clientConfig: { baseURL } })
const hosted = () => at('https://models.test/v1')
const local = (replies, name = 'local') => Object.assign(modelOf(name, replies), { worksOffline: true })
const notDownloaded = () => times(999, () => new ModelNetworkError('no file', { kind: 'connect' }))

/** Rounded, since diagnosing a failure takes a few milliseconds. */
const seconds = (page) => Math.round(page.now / 100) / 10

/** The hosted model says `Hello` while the browser is online. */
function newPage(t, isOnline) {
  const page = new Simulation(t)
  page.setOnline(isOnline)
  page.respond = () => (navigator.onLine ? page.hello() : unreachable())
  page.ask = async (models, options, config) =>
    String(await page.settle(new Agent({ model: new ModelRouter(models, options), ...config }).invoke('hi')))
  return page
}

test('offline, the model that needs no network answers at once', async (t) => {
  const page = newPage(t, false)
  assert.deepEqual([await page.ask([hosted(), hosted(), local()]), seconds(page), page.fetches], ['local', 0, []])
  page.setOnline(true)
  assert.equal(await page.ask([hosted(), local()]), 'Hello')
})

test('a loopback endpoint works offline, and a candidate has the last word', async (t) => {
  const page = newPage(t, false)
  page.respond = () => page.hello()
  const [proxy, server] = [newEndpoint(), newEndpoint()]
  await page.ask([hosted(), new RoutingCandidate({ model: at(proxy), worksOffline: false }), at(server)])
  assert.deepEqual(
    page.fetches.map(({ url }) => url),
    [`${server}/chat/completions`],
  )
  assert.equal(await page.ask([hosted(), new RoutingCandidate({ model: modelOf('own'), worksOffline: true })]), 'own')
  assert.throws(() => new RoutingCandidate({ model: hosted(), worksOffline: 'yes' }), /"worksOffline"/)
})

test('a loopback model that cannot be reached offline is left at once', async (t) => {
  const page = newPage(t, false)
  assert.deepEqual([await page.ask([at(newEndpoint()), local()]), page.requests.length, seconds(page)], ['local', 1, 0])
})

test('a model is found inside a nested router, and no classifier is asked', async (t) => {
  const page = newPage(t, false)
  const classified = () => ({ strategy: new ClassifierStrategy(hosted()) })
  const nested = new ModelRouter([hosted(), local()], classified())
  assert.deepEqual([await page.ask([hosted(), nested], classified()), page.fetches], ['local', []])
})

test('a classifier that loses the network is not waited for', async (t) => {
  const page = newPage(t, true)
  page.respond = () => {
    page.setOnline(false)
    unreachable()
  }
  const answer = await page.ask([hosted(), local()], { strategy: new ClassifierStrategy(hosted()) })
  assert.deepEqual([answer, page.requests.length, seconds(page)], ['local', 1, 0])
  assert.match(warnings().at(-1), /the classifier chose no candidate/)
})

test('one invocation follows the connection there and back, and repeats no tool', async (t) => {
  const page = newPage(t, true)
  page.respond = () => {
    page.respond = () => page.hello()
    return page.stream(chat, chat.toolCallReply({ name: 'toggle', id: 'call_1' }))
  }
  let toggles = 0
  const toggle = tool({ name: 'toggle', description: 'Toggles.', callback: () => page.setOnline(++toggles === 2) })
  const model = local([calls('toggle')])
  const answer = await page.ask([hosted(), model], {}, { tools: [toggle] })
  assert.deepEqual([answer, toggles, model.calls.length, page.requests.length], ['Hello', 2, 1, 2])
})

test('a wait to retry ends when the browser goes offline', async (t) => {
  const page = newPage(t, true)
  const busy = () => new Response('{}', { status: 429, headers: { 'retry-after': '50' } })
  page.respond = () => (navigator.onLine ? busy() : unreachable())
  page.at(1000, () => page.setOnline(false))
  assert.deepEqual([await page.ask([hosted(), local()]), seconds(page), page.pendingTimers], ['local', 1, 0])
})

test('a request that hangs offline is aborted after two seconds', async (t) => {
  const page = newPage(t, true)
  page.respond = hang
  page.at(1000, () => page.setOnline(false))
  assert.deepEqual([await page.ask([hosted(), local()]), seconds(page)], ['local', 3])
  assert.ok(page.requests[0].init.signal.aborted)
})

test('a reply that falls silent offline is discarded', async (t) => {
  const page = newPage(t, true)
  page.respond = () => page.stream(chat, chat.textReply('Half', ' of it'), (index) => (index < 2 ? 0 : 40_000))
  page.at(1000, () => page.setOnline(false))
  const agent = new Agent({ model: new ModelRouter([hosted(), local()]) })
  const retries = []
  agent.addHook(belay.ModelRetryEvent, ({ discard, error }) => void retries.push([discard, error.diagnosis]))
  assert.deepEqual([String(await page.settle(agent.invoke('hi'))), retries], ['local', [[true, 'offline']]])
})

test('a reply stands if it still flows offline, or if the browser is soon back', async (t) => {
  const page = newPage(t, true)
  page.respond = () => page.stream(chat, chat.textReply(...'Hello'), 600)
  page.at(100, () => page.setOnline(false))
  assert.equal(await page.ask([hosted(), local()]), 'Hello')

  page.setOnline(true)
  page.respond = () => page.stream(chat, chat.textReply('Hello'), (index) => (index === 0 ? 9000 : 0))
  page.at(page.now + 100, () => page.setOnline(false))
  page.at(page.now + 1100, () => page.setOnline(true))
  assert.equal(await page.ask([hosted(), local()]), 'Hello')
})

const FAULTS = {
  'was never downloaded': notDownloaded,
  'is refused': () => times(999, () => new ModelError('no')),
  'is down': () => times(999, () => new ModelServerError('down')),
}

for (const [fault, replies] of Object.entries(FAULTS)) {
  test(`if the offline model ${fault}, the run goes on as the browser comes back`, async (t) => {
    for (const backMs of [10_000, 200_000]) {
      await t.test(`after ${backMs} ms`, async (t) => {
        const page = newPage(t, false)
        page.at(backMs, () => page.setOnline(true))
        assert.deepEqual(
          [await page.ask([hosted(), local(replies())], { maxSwitches: 1 }), seconds(page)],
          ['Hello', backMs / 1000],
        )
      })
    }
  })

  test(`if it ${fault} and the browser is wrong, no time is lost`, async (t) => {
    const page = newPage(t, false)
    page.respond = () => page.hello()
    assert.deepEqual([await page.ask([hosted(), local(replies())], { maxSwitches: 0 }), seconds(page)], ['Hello', 0])
  })
}

test('a passing failure of the offline model is retried', async (t) => {
  const page = newPage(t, false)
  assert.equal(await page.ask([hosted(), local(times(3, () => new ModelServerError('loading')))]), 'local')
  assert.ok(page.now < 3000)
})

test('with no model left, the run ends and does not go round', async (t) => {
  const page = newPage(t, false)
  assert.match(await page.ask([hosted(), local(notDownloaded())]), /^ModelNetworkError: no file/)
})

test('with no model that works offline, the run waits for the connection', async (t) => {
  const page = newPage(t, false)
  page.at(60_000, () => page.setOnline(true))
  assert.deepEqual([await page.ask([hosted(), modelOf('backup')]), seconds(page)], ['Hello', 60])
})
