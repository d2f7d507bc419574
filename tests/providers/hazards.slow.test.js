// One list of hazards, run against every provider through a real Agent.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { describe, test } from 'node:test'
import { inspect } from 'node:util'
import {
  Agent,
  ConstantBackoff,
  DefaultModelRetryStrategy,
  ModelError,
  ModelStreamUpdateEvent,
  NullConversationManager,
  tool,
} from 'belay-agents'
import { logs, warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, toolResult, toolUse, user } from '../../test-support/providers/conversations.js'
import { plain, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, ERROR_NAMES, PROTOCOLS, refusalResponse, STUB_URL } from '../../test-support/providers/protocols.js'
import { holdAfter, inTurn, send, startServer } from '../../test-support/server.js'
import { strands } from '../../test-support/strands/compare.js'

const REASONING = { text: 'A private thought', signature: 'c2lnbmVkIGJ5IHRoZSBtb2RlbA==' }
const CALLS = [{ name: 'weather', input: { city: 'Oslo' } }, { name: 'clock' }]
const WORK = { reasoning: REASONING, deltas: ['Checking', ' both.'], calls: CALLS }

/** An agent with two tools, whose model gets `replies` in turn. It retries nothing unless `config` says so. */
async function stage(protocol, replies, { settings, ...config } = {}) {
  const fetch = stubFetch(protocol, ...replies)
  const ran = []
  const tools = Object.entries({ weather: 'Sunny', clock: 'Noon' }).map(([name, answer]) => {
    const callback = () => ran.push(name) && answer
    return tool({ name, description: `Gives the ${name}.`, callback })
  })
  const model = await protocol.belay({ fetch, ...settings })
  const agent = new Agent({ model, tools, retryStrategy: null, ...config })
  const sent = () => protocol.turns(fetch.requests.at(-1).json)
  return { agent, ran, sent, requests: fetch.requests }
}

const quickRetries = () => new DefaultModelRetryStrategy({ backoff: new ConstantBackoff({ delayMs: 1 }) })

const failureOf = (run) =>
  run.then(
    (result) => assert.fail(`It ended with ${result.stopReason}`),
    (error) => error,
  )

const answerOf = ({ lastMessage }) =>
  lastMessage.content.flatMap(({ type, text }) => (type === 'textBlock' ? text : []))

/** What every provider insists on: the user first, no blank text, and one result for each call in the next turn. */
function assertAcceptable(turns) {
  const shown = JSON.stringify(turns)
  assert.equal(turns[0].role, 'user', shown)
  assert.deepEqual(turns.at(-1).calls, [], shown)
  for (const [index, { texts, calls, results }] of turns.entries()) {
    const ids = (items = []) => items.map(({ id }) => id)
    assert.deepEqual(ids(results), ids(turns[index - 1]?.calls), shown)
    for (const text of [...texts, ...results.map(({ text }) => text)]) assert.notEqual(text.trim(), '', shown)
    for (const { name, input } of calls) {
      assert.match(name, /^[\w-]{1,64}$/)
      assert.equal(input.constructor, Object, shown)
    }
  }
}

const DAMAGED_HISTORIES = {
  'a call with no result': [user('Time?'), assistant(toolUse('call_1', 'clock'))],
  'one of two calls with no result': [
    user('Both?'),
    assistant(toolUse('call_1', 'weather'), toolUse('call_2', 'clock')),
    user(toolResult('call_2', 'Noon')),
  ],
  'a result with no call': [user(toolResult('call_1', 'Noon')), assistant('It is noon.')],
  'results out of order and after text': [
    user('Both?'),
    assistant(toolUse('call_1', 'weather'), toolUse('call_2', 'clock')),
    user('Here:', toolResult('call_2', 'Noon'), toolResult('call_1', 'Sunny')),
  ],
  'the assistant first': [assistant('Welcome.')],
  'blank text and empty messages': [user('', 'Hi', ' \n'), assistant(), user(' '), assistant('\t', 'Hello')],
  'a blank result': [user('Time?'), assistant('', toolUse('call_1', 'clock')), user(toolResult('call_1', ''))],
  'a made-up name and input that is no object': [
    user('Time?'),
    assistant(toolUse('call_1', 'my tools.clock!', [5])),
    user(toolResult('call_1', 'No such tool')),
  ],
}

const page = (status) => () =>
  new Response('<!doctype html><title>Acme</title><p>Hello', { status, headers: { 'content-type': 'text/html' } })

/** Each is the reply that fails, the error's class, and what its message has to say. */
function failures({ wire, refusals, streamErrors }) {
  const start = wire.reply(WORK).slice(0, 2)
  const dropped = () => {
    const pieces = [...start]
    const pull = (body) =>
      pieces.length > 0 ? body.enqueue(Buffer.from(pieces.shift())) : body.error(new TypeError('terminated'))
    return new Response(new ReadableStream({ pull }), { headers: { 'content-type': wire.contentType } })
  }
  const rows = {
    'a failed connection': [new TypeError('Failed to fetch'), 'ModelNetworkError', /Failed to fetch/],
    'a dropped connection': [dropped, 'ModelNetworkError', /terminated/],
    'an HTML 502': [page(502), 'ModelServerError', /502/],
    'an HTML 403': [page(403), 'ModelAuthError', /403/],
    'an HTML 404': [page(404), 'ModelError', /404/],
    'an empty 429': [() => new Response(null, { status: 429 }), 'ModelThrottledError', /429/],
    'an empty 500': [() => new Response(null, { status: 500 }), 'ModelServerError', /500/],
    'a 200 with an HTML page': [page(200), 'ModelError', /HTML/],
  }
  for (const [kind, refusal] of Object.entries(refusals)) {
    rows[`an HTTP error (${kind})`] = [() => refusalResponse(refusal), ERROR_NAMES[kind], RegExp(refusal.status)]
  }
  for (const [kind, frame] of Object.entries(streamErrors)) {
    rows[`an error as the first event (${kind})`] = [[frame], ERROR_NAMES[kind], /\w/]
    rows[`an error in mid-stream (${kind})`] = [[...start, frame], ERROR_NAMES[kind], /\w/]
  }
  return rows
}

for (const protocol of new Set([...Object.values(PROTOCOLS), ...Object.values(AI_SDK)])) {
  const { wire } = protocol
  const done = wire.textReply('Done', '.')
  const work = wire.reply(WORK)
  const proof = work.length - protocol.afterProof - 1

  describe(protocol.name, () => {
    test('parallel calls each run once, and their results go back in order', async () => {
      const { agent, ran, sent } = await stage(protocol, [work, done])
      assert.deepEqual(answerOf(await agent.invoke('Go')), ['Done.'])
      assert.deepEqual(ran, ['weather', 'clock'])
      const [, { texts, calls }, { results }] = sent()
      assert.deepEqual(texts, ['Checking both.'])
      assert.deepEqual(
        calls.map(({ input }) => input),
        [{ city: 'Oslo' }, {}],
      )
      assert.deepEqual(
        results.map(({ text }) => text),
        ['Sunny', 'Noon'],
      )
      assertAcceptable(sent())
    })

    test('a reply that is cut at any frame is an error, runs no tool and leaves no trace', async () => {
      for (let kept = 0; kept <= proof; kept++) {
        const { agent, ran } = await stage(protocol, [work.slice(0, kept)])
        const { name, kind } = await failureOf(agent.invoke('Go'))
        assert.deepEqual(
          { name, kind, ran },
          { name: 'ModelNetworkError', kind: 'truncated', ran: [] },
          `${kept} frames`,
        )
        assert.ok(agent.messages.every(({ role }) => role === 'user'))
      }
    })

    test('a reply that is cut at any frame is asked for again, and each tool runs once', async () => {
      for (let kept = 0; kept <= proof; kept++) {
        const replies = [work.slice(0, kept), work, done.slice(0, 1), done]
        const { agent, ran, requests } = await stage(protocol, replies, { retryStrategy: quickRetries() })
        assert.deepEqual(answerOf(await agent.invoke('Go')), ['Done.'])
        assert.deepEqual(ran, ['weather', 'clock'])
        assert.equal(requests[1].body, requests[0].body)
        assert.equal(agent.messages.length, 4)
      }
    })

    test('no tool runs while the proof of a whole reply is still to come', async () => {
      let ranBeforeProof
      const frames = [...work]
      async function pull(body) {
        if (work.length - frames.length === proof) {
          // Long enough for a tool that was going to start early to do so.
          await new Promise((resolve) => setTimeout(resolve, 50))
          ranBeforeProof = [...ran]
        }
        frames.length > 0 ? body.enqueue(Buffer.from(frames.shift())) : body.close()
      }
      const slow = () => new Response(new ReadableStream({ pull }), { headers: { 'content-type': wire.contentType } })
      const { agent, ran } = await stage(protocol, [slow, done])
      await agent.invoke('Go')
      assert.deepEqual({ ranBeforeProof, ran }, { ranBeforeProof: [], ran: ['weather', 'clock'] })
    })

    test('a call whose input is not JSON goes back as an error, and the call beside it runs', async () => {
      const reply = wire.toolCallReply({ name: 'weather', input: '{"city": "Os' }, { name: 'clock' })
      const { agent, ran, sent } = await stage(protocol, [reply, done])
      assert.equal((await agent.invoke('Go')).stopReason, 'endTurn')
      assert.deepEqual(ran, ['clock'])
      assert.match(sent()[2].results[0].text, /not valid JSON/)
      assertAcceptable(sent())
    })

    for (const [damage, messages] of Object.entries(DAMAGED_HISTORIES)) {
      test(`a history with ${damage} is sent repaired, and kept as it was`, async () => {
        const { agent, ran, sent } = await stage(protocol, [done], { messages })
        const before = plain(agent.messages)
        await agent.invoke('Go')
        assertAcceptable(sent())
        assert.match(sent().at(-1).texts.at(-1), /Go$/)
        assert.deepEqual(plain(agent.messages).slice(0, before.length), before)
        assert.deepEqual(ran, [])
      })
    }

    test('a lone surrogate is replaced in the request, wherever it stands, and kept in the history', async () => {
      const half = '😀'.slice(0, 1)
      const messages = [
        user(`a${half}`),
        assistant(toolUse('call_1', 'weather', { [half]: half })),
        user(toolResult('call_1', { json: { sky: half } })),
      ]
      const { agent, sent, requests } = await stage(protocol, [done], { messages, systemPrompt: half })
      await agent.invoke(`😀${half}`)
      assert.doesNotMatch(requests[0].body, /\\ud83d/i)
      assert.deepEqual(sent()[1].calls[0].input, { '\ufffd': '\ufffd' })
      assert.equal(sent().at(-1).texts.at(-1), '😀\ufffd')
      assert.equal(agent.messages[0].content[0].text, `a${half}`)
    })

    for (const next of Object.values(PROTOCOLS)) {
      test(`a conversation with reasoning and tools goes on with ${next.name}, also after being stored`, async () => {
        const first = await stage(protocol, [work, wire.reply({ reasoning: REASONING, deltas: ['Done.'] })])
        await first.agent.invoke('Go')
        const stored = JSON.stringify(first.agent.messages)
        const throughStrands = JSON.parse(stored).map((data) => strands.Message.fromJSON(data).clone())
        const bodies = []
        for (const messages of [first.agent.messages, JSON.parse(stored), plain(throughStrands)]) {
          const { agent, sent, requests } = await stage(next, [next.wire.textReply('Yes.')], {
            messages: [...messages],
          })
          assert.deepEqual(answerOf(await agent.invoke('Sure?')), ['Yes.'])
          assertAcceptable(sent())
          assert.deepEqual(
            sent().flatMap(({ texts }) => texts),
            ['Go', 'Checking both.', 'Done.', 'Sure?'],
          )
          assert.deepEqual(
            sent()[2].results.map(({ text }) => text),
            ['Sunny', 'Noon'],
          )
          assert.equal(JSON.stringify(agent.messages.slice(0, 4)), stored)
          bodies.push(requests[0].body)
        }
        assert.deepEqual(bodies, [bodies[0], bodies[0], bodies[0]])
        const returned = Object.keys(REASONING).filter((part) => bodies[0].includes(REASONING[part]))
        if (next.className === protocol.className && next.wire === wire)
          assert.ok(returned.includes(protocol.returnsReasoning), bodies[0])
        else assert.deepEqual(returned, [], bodies[0])
      })
    }

    test('content that cannot be sent is warned of once, by name, and stays in the history', async () => {
      logs.length = 0
      const { agent } = await stage(protocol, [work, done, done])
      await agent.invoke([{ text: 'Look' }, protocol.unsupported])
      await agent.invoke('Again')
      const [kind] = Object.keys(protocol.unsupported)
      assert.equal(warnings().filter((line) => line.includes(kind)).length, 1, warnings().join('\n'))
      assert.equal(agent.messages[0].content[1].type, `${kind}Block`)
    })

    for (const [failure, [reply, name, message]] of Object.entries(failures(protocol))) {
      test(`${failure} is a ${name}, and the next invoke works`, async () => {
        const conversationManager = new NullConversationManager()
        const { agent, ran, sent } = await stage(protocol, [work, reply, done], { conversationManager })
        const error = await failureOf(agent.invoke('Go'))
        assert.ok(error instanceof ModelError, error.stack)
        assert.equal(error.name, name, error.message)
        assert.match(error.message, message)
        assert.deepEqual(answerOf(await agent.invoke('Again')), ['Done.'])
        assert.deepEqual(ran, ['weather', 'clock'])
        assertAcceptable(sent())
      })
    }

    test('a 200 with an HTML page is not retried', async () => {
      const { agent, requests } = await stage(protocol, [page(200), done], { retryStrategy: quickRetries() })
      await failureOf(agent.invoke('Go'))
      assert.equal(requests.length, 1)
    })

    test('a trailing slash and white space around the key make no difference', async (t) => {
      // A signature depends on the time.
      t.mock.method(Date, 'now', () => 1_800_000_000_000)
      const requestWith = async (settings) => {
        const { agent, requests } = await stage(protocol, [done], { settings })
        await agent.invoke('Go')
        return { url: requests[0].url, headers: requests[0].headers }
      }
      // An AI SDK provider is given its key directly.
      const key = protocol.wraps ? `${DUMMY_KEY}\r\n` : ` ${DUMMY_KEY}\r\n`
      const clean = await requestWith({ url: `${STUB_URL}/llm` })
      assert.deepEqual(await requestWith({ url: `${STUB_URL}/llm/`, key }), clean)
      assert.ok(clean.url.startsWith(`${STUB_URL}/llm/`), clean.url)
    })

    test("only headers that pass the provider's CORS rules are sent", async () => {
      const { agent, requests } = await stage(protocol, [done])
      await agent.invoke('Go')
      assert.deepEqual(
        Object.keys(requests[0].headers).filter((name) => !protocol.headers.includes(name)),
        [],
      )
    })

    test('a key that the server echoes is in no error, log line or stored record', async () => {
      const message = `The key ${DUMMY_KEY} was used.`
      const echo = (status) => () =>
        Response.json({ message, error: { message } }, { status, headers: { 'x-echo': DUMMY_KEY } })
      logs.length = 0
      const replies = [echo(500), [wire.exception('server_error', message)], echo(401)]
      // The AI SDK's Bedrock provider keeps its key out of reach, so there it is known only if given as a header.
      const settings = protocol.wraps === 'bedrock' ? { headers: { authorization: `Bearer ${DUMMY_KEY}` } } : {}
      const { agent } = await stage(protocol, replies, { settings, retryStrategy: quickRetries() })
      const error = await failureOf(agent.invoke('Go'))
      assert.match(error.message, /The key .* was used/)
      assert.ok(logs.length > 0)
      const seen = inspect([error, logs, agent.model, agent.model.getConfig(), plain(agent.messages)], { depth: null })
      assert.ok(!seen.includes(DUMMY_KEY), seen)
    })

    for (const [moment, frames] of [['before the headers'], ['in mid-stream', work.slice(0, proof)]]) {
      test(`a cancel ${moment} closes the connection, and the next invoke works`, { timeout: 60_000 }, async (t) => {
        let closed
        const hang = (request, response) => {
          closed = once(response, 'close')
          return frames ? holdAfter(wire, frames)(request, response) : agent.cancel()
        }
        const server = await startServer(inTurn(hang, send(wire, done)))
        t.after(() => server.close())
        const { agent, ran } = await stage(protocol, [], { settings: { url: server.url, fetch: undefined } })
        agent.addHook(ModelStreamUpdateEvent, () => server.requests.length === 1 && agent.cancel())
        assert.equal((await agent.invoke('Go')).stopReason, 'cancelled')
        await closed
        assert.deepEqual(answerOf(await agent.invoke('Again')), ['Done.'])
        assert.deepEqual(ran, [])
      })
    }
  })
}
