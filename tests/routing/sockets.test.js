// Native models of two protocols behind one router, over loopback sockets.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, ModelNetworkError, ModelRetryEvent, ModelRouter, tool } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { OpenAIModel } from 'belay-agents/models/openai'
import * as anthropic from '../../test-support/providers/anthropic-wire.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { DUMMY_KEY as apiKey } from '../../test-support/providers/protocols.js'
import { holdAfter, inTurn, reset, resetAfter, send, sendJson, startServer } from '../../test-support/server.js'

const primaryAt = (baseURL, options) => new OpenAIModel({ api: 'chat', apiKey, clientConfig: { baseURL }, ...options })
const backupAt = (baseURL) => new AnthropicModel({ apiKey, clientConfig: { baseURL } })

async function serve(t, respond) {
  const server = await startServer(respond)
  t.after(() => server.close())
  return server
}

const answering = (t) => serve(t, send(anthropic, anthropic.textReply('From the ', 'backup.')))

test('a primary on a dead port is left at failoverAfterMs, and tried again by the next invocation', async (t) => {
  const backup = await answering(t)
  const dead = await startServer(reset())
  await dead.close()
  const model = new ModelRouter([primaryAt(dead.url), backupAt(backup.url)], { failoverAfterMs: 50 })
  const agent = new Agent({ model })
  const retries = []
  agent.addHook(ModelRetryEvent, ({ attempt, error }) => void retries.push(`${attempt} ${error.kind}`))
  for (const prompt of ['one', 'two']) {
    assert.equal(String(await agent.invoke(prompt)), 'From the backup.')
    // On a busy machine the first attempt alone can outlast the deadline.
    assert.match(retries.splice(0).join(), /^1 connect(,2 connect)?$/)
  }
})

test('a primary that dies in mid-answer repeats no tool, and its text is discarded', async (t) => {
  let seeText
  const textSeen = new Promise((resolve) => {
    seeText = resolve
  })
  const primary = await serve(
    t,
    inTurn(
      send(chat, chat.toolCallReply({ name: 'pay', id: 'call_1' })),
      resetAfter(chat, chat.textReply('From the primary').slice(0, 2), textSeen),
    ),
  )
  const backup = await answering(t)
  let payments = 0
  const agent = new Agent({
    model: new ModelRouter([primaryAt(primary.url), backupAt(backup.url)], { failoverAfterMs: 0 }),
    tools: [tool({ name: 'pay', description: 'Pays.', callback: () => `payment ${++payments}` })],
  })
  let shown = ''
  for await (const event of agent.stream('Pay.')) {
    if (event.type === 'modelRetryEvent' && event.discard) shown = ''
    shown += event.event?.delta?.text ?? ''
    if (shown) seeText()
  }
  assert.deepEqual([shown, payments], ['From the backup.', 1])
  assert.match(backup.requests[0].body, /"tool_use_id":"call_1".*payment 1/)
})

test('a primary that hangs is left after its stallTimeoutMs', async (t) => {
  const [primary, backup] = [await serve(t, holdAfter(chat, [])), await answering(t)]
  const model = new ModelRouter([primaryAt(primary.url, { stallTimeoutMs: 50 }), backupAt(backup.url)], {
    failoverAfterMs: 0,
  })
  assert.equal(String(await new Agent({ model }).invoke('hi')), 'From the backup.')
})

test('a refused key moves on at once with default settings', async (t) => {
  const [primary, backup] = [await serve(t, sendJson(401, { error: { message: 'Bad key' } })), await answering(t)]
  const model = new ModelRouter([primaryAt(primary.url), backupAt(backup.url)])
  assert.deepEqual([String(await new Agent({ model }).invoke('hi')), primary.requests.length], ['From the backup.', 1])
})

test("when both are down, the backup's error is thrown with the primary's in its history", async (t) => {
  const [primary, backup] = [await serve(t, sendJson(503, {})), await serve(t, reset())]
  const agent = new Agent({
    model: new ModelRouter([primaryAt(primary.url), backupAt(backup.url)]),
    retryStrategy: null,
  })
  const error = await agent.invoke('hi').catch((error) => error)
  assert.ok(error instanceof ModelNetworkError && error.url.startsWith(backup.url))
  assert.deepEqual(
    error.retryHistory.errors.map(({ name }) => name === 'ModelNetworkError'),
    [false, true],
  )
})
