// What becomes of a summary on a flaky network. The cuts are compared with Strands in tests/conversation/compression.test.js.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { transcript } from '../../test-support/agents/agents.js'
import { calls, messageStart, reply, says, text, toolUse } from '../../test-support/agents/script.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { DUMMY_KEY } from '../../test-support/providers/protocols.js'
import { fakeTime, invokeOn, modelOf, times, waitsOf } from '../../test-support/retry.js'
import { inTurn, send, sendJson, startServer } from '../../test-support/server.js'

const { Agent, SummarizingConversationManager, DefaultModelRetryStrategy, ModelServerError } = belay

const overflow = () => new belay.ContextWindowOverflowError('too long')
const failed = () => new ModelServerError('oops')
const history = () => times(20, (n) => ({ role: n % 2 ? 'assistant' : 'user', content: [{ text: `m${n}` }] }))
const summarizing = (options, config) => ({
  conversationManager: new SummarizingConversationManager(options),
  messages: history(),
  ...config,
})
const isWhole = ({ messages }) => assert.deepEqual(transcript(messages.slice(0, 20)), transcript(history()))
const AHEAD = { proactiveCompression: { compressionThreshold: 0.001 } }

test('a summary is retried over real sockets, and only a whole one is kept', async (t) => {
  const server = await startServer(
    inTurn(
      sendJson(400, { error: { message: 'Too long', code: 'context_length_exceeded' } }),
      send(chat, chat.textReply('Half a sum').slice(0, 2)),
      send(chat, chat.textReply('The summary.')),
      send(chat, chat.textReply('The answer.')),
    ),
  )
  t.after(() => server.close())
  const model = new OpenAIModel({ api: 'chat', apiKey: DUMMY_KEY, clientConfig: { baseURL: server.url } })
  const agent = new Agent({ model, ...summarizing() })
  let shown = ''
  for await (const { event } of agent.stream('hi')) shown += event?.delta?.text ?? ''
  assert.deepEqual(
    [shown, ...transcript(agent.messages.slice(0, 2))],
    ['The answer.', 'user: The summary.', 'user: m6'],
  )
  assert.match(server.requests[3].body, /The summary\./)
})

test('a summary has a budget of its own, and leaves that of the call alone', async (t) => {
  const told = []
  const backoff = { nextDelay: ({ attempt, lastDelayMs }) => told.push([attempt, lastDelayMs]) }
  const retryStrategy = new DefaultModelRetryStrategy({ maxAttempts: 4, backoff })
  const replies = [failed(), overflow(), ...times(3, failed), says('summary'), failed(), failed()]
  const { error } = await invokeOn(fakeTime(t), replies, summarizing({}, { retryStrategy }))
  // The call's first and third attempts are at either end, with the summary's three between.
  assert.deepEqual(told, [
    [1, undefined],
    [1, undefined],
    [2, 2],
    [3, 3],
    [3, 1],
  ])
  assert.deepEqual(
    error.retryHistory.errors,
    [0, 1, 6, 7].map((index) => replies[index]),
  )
})

test("a subclass's own rules hold for a summary, and its count is not charged to the call", async (t) => {
  class TwoStrikes extends belay.ModelRetryStrategy {
    name = 'two-strikes'
    #strikes = 0
    onFirstModelAttempt() {
      this.#strikes = 0
    }
    computeRetryDecision({ error }) {
      return { retry: error.message === 'strike' && ++this.#strikes <= 2, waitMs: 7 }
    }
  }
  const run = fakeTime(t)
  const strike = () => new Error('strike')
  const config = () => summarizing({}, { retryStrategy: new TwoStrikes() })
  const flaky = await invokeOn(run, [overflow(), strike(), strike(), says('summary'), strike(), strike()], config())
  assert.deepEqual([String(flaky.result), flaky.waits], ['answer', [0, 7, 7, 0, 7, 7]])
  const smooth = await invokeOn(run, [strike(), strike(), overflow(), says('summary'), strike()], config())
  assert.equal(smooth.error.message, 'strike')
})

test('with retryStrategy: null a summary is not retried, and the error keeps its own cause', async (t) => {
  const cause = new TypeError('Failed to fetch')
  const { error, agent } = await invokeOn(fakeTime(t), [overflow(), cause], summarizing({}, { retryStrategy: null }))
  assert.deepEqual([error.name, error.cause], ['ModelNetworkError', cause])
  isWhole(agent)
})

test("under the AI SDK's policy a summary ends in a RetryError of its own errors", async (t) => {
  const errors = times(3, failed)
  const config = summarizing({}, { retryStrategy: new belay.VercelRetryStrategy() })
  const { error } = await invokeOn(fakeTime(t), [overflow(), ...errors], config)
  assert.deepEqual([error.name, error.errors], ['AI_RetryError', errors])
})

for (const [title, summary, message] of [
  ['is cut off', reply('maxTokens', text('half')), /ran out of output tokens/],
  ['is blank', says(' '), /wrote no text/],
  ['is filtered', reply('guardrailIntervened', text('Blocked.')), /ended with "guardrailIntervened"/],
  ['is a tool call', reply('toolUse', text('Let me see.'), toolUse('a', '1')), /could not be summarized/],
  ['overflows too', overflow(), /too long/],
]) {
  test(`a summary that ${title} loses no history, and the next invocation works`, async (t) => {
    const { error, agent } = await invokeOn(fakeTime(t), [overflow(), summary], summarizing())
    assert.match(error.message, message)
    isWhole(agent)
    assert.equal(String(await agent.invoke('again')), 'answer')
  })
}

for (const [kind, options, lead] of [
  ['after an overflow', {}, [overflow()]],
  ['ahead of a call', AHEAD, []],
]) {
  test(`a cancel ends a summary ${kind}, in mid-reply or in a wait`, async (t) => {
    const run = fakeTime(t)
    const cancelSoon = () => void setTimeout(() => agent.cancel(), 5)
    let agent
    for (const summary of [
      [messageStart, ...text('half'), cancelSoon, () => new Promise(() => {})],
      [cancelSoon, failed()],
    ]) {
      const model = modelOf('m', [...lead, summary])
      agent = new Agent({ model, ...summarizing(options) })
      const { stopReason } = await run(agent.invoke('hi'))
      const {
        at,
        options: { cancelSignal },
      } = model.calls.at(-1)
      assert.deepEqual(
        [stopReason, model.calls.length, Date.now() - at, cancelSignal.aborted],
        ['cancelled', lead.length + 1, 5, true],
      )
      isWhole(agent)
    }
  })
}

test('a history that was edited meanwhile is left as it is', async () => {
  const edit = () => void agent.messages.splice(0, 2)
  const agent = new Agent({ model: modelOf('m', [overflow(), [edit, ...says('summary')]]), ...summarizing() })
  await assert.rejects(agent.invoke('hi'), belay.ContextWindowOverflowError)
  assert.deepEqual([agent.messages.length, transcript(agent.messages)[0]], [19, 'user: m2'])
})

test('a cut that would take the last tool result moves back instead', async (t) => {
  const config = summarizing({ summaryRatio: 0.8, preserveRecentMessages: 0 }, { messages: [] })
  const { agent } = await invokeOn(fakeTime(t), [calls('a'), overflow(), says('summary')], config)
  assert.deepEqual(transcript(agent.messages).slice(0, 2), ['user: summary', 'assistant: a()'])
})

test("a call's retries do not compress the history again, but the next call does", async (t) => {
  const run = fakeTime(t)
  const conversationManager = new belay.SlidingWindowConversationManager(AHEAD)
  const model = modelOf('m', [...times(3, failed), calls('none')])
  await run(new Agent({ model, conversationManager, messages: history() }).invoke('hi'))
  assert.deepEqual(
    model.calls.map(({ messages }) => messages.length),
    [19, 19, 19, 19, 19],
  )
  assert.deepEqual(
    model.calls.map(({ messages }) => messages[0].content[0].text),
    ['m2', 'm2', 'm2', 'm2', 'm4'],
  )
})

test('a proactive summary is tried once on each of the models of a router', async (t) => {
  const [dead, alive] = [modelOf('dead', times(9, failed)), modelOf('alive', [says('summary')])]
  const retryStrategy = new DefaultModelRetryStrategy({ maxAttempts: 2 })
  const agent = new Agent({ model: new belay.ModelRouter([dead, alive]), ...summarizing(AHEAD, { retryStrategy }) })
  assert.equal(String(await fakeTime(t)(agent.invoke('hi'))), 'alive')
  assert.deepEqual([waitsOf(dead), transcript(agent.messages)[0]], [[300, 0, 300], 'user: summary'])
})

test('options are checked by name and value', () => {
  const make = (options) => () => new SummarizingConversationManager(options)
  assert.throws(make({ summaryRatio: '30%' }), /"summaryRatio" must be a finite number, but got "30%"/)
  assert.throws(make({ model: 'haiku' }), /"model" must be a Model, but got "haiku"/)
  assert.throws(make({ preserveRecentMessages: -1 }), /"preserveRecentMessages" must be an integer/)
  assert.throws(make({ proactiveCompression: {} }), /"proactiveCompression.compressionThreshold" is required/)
})
