// Content that a model refuses fails at most one run, and never the conversation.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, InvokeModelStage, ModelRouter, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { assistant, user } from '../../test-support/providers/conversations.js'
import { plain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { assertAnswered, assertHolds, image, mark, pdf, refusing, startPickyServer } from './picky-server.js'

const NOTE = /Left out here/
const shown = (...names) => names.flatMap((name) => [user('Look', image(name)), assistant('Seen.')])
const returning = (name, result, inputSchema) =>
  tool({ name, description: 'A tool.', inputSchema, callback: () => result })

for (const protocol of Object.values({ ...PROTOCOLS, ...AI_SDK })) {
  describe(protocol.name, () => {
    for (const wording of ['unknown variant `image_url`, expected `text`', 'Nope']) {
      test(`an earlier picture is left out at once, after "${wording}"`, async (t) => {
        const server = await startPickyServer(t, protocol, refusing(mark('cat'), wording))
        const agent = new Agent({ model: await server.model(), messages: shown('cat') })
        const before = plain(agent.messages)
        await assertAnswered(agent.invoke('Hello'))
        assert.equal(server.accepted.length, 1)
        assert.match(server.accepted[0].body, NOTE)
        assert.deepEqual(plain(agent.messages.slice(0, 2)), before)

        server.requests.length = 0
        await assertAnswered(agent.invoke('Again'))
        assert.equal(server.requests.length, 1)
      })

      test(`a new picture fails one run by name, also across a reload, after "${wording}"`, async (t) => {
        const server = await startPickyServer(t, protocol, refusing(mark('cat'), wording))
        const storage = new InMemoryStorage()
        const open = async () =>
          new Agent({ model: await server.model(), sessionManager: new SessionManager({ storage }) })
        const message = /HTTP 400: .* The model refuses attachment 1 \(png image\)\. Later requests/
        await assert.rejects((await open()).invoke([{ text: 'Look' }, image('cat')]), {
          name: 'ModelError',
          statusCode: 400,
          message,
        })

        server.requests.length = 0
        const agent = await open()
        await assertAnswered(agent.invoke('Hello'))
        assert.equal(server.requests.length, 1)
        assert.match(server.requests[0].body, NOTE)
        assert.equal(agent.messages[0].content[1].type, 'imageBlock')
        await assert.rejects(agent.invoke([image('cat')]), { message }, 'sent again, it is not dropped in silence')
      })
    }

    test('only the culprits are left out', async (t) => {
      const server = await startPickyServer(t, protocol, refusing(mark('b')), refusing(mark('report')))
      const agent = new Agent({ model: await server.model(), messages: shown('a', 'b', 'c') })
      await assert.rejects(
        agent.invoke([{ text: 'Look' }, image('d'), pdf('report')]),
        /refuses the document "report"\./,
      )
      await assertAnswered(agent.invoke('Hello'))
      assertHolds(server.accepted.at(-1), ['a', 'c', 'd'], ['b', 'report'])
    })

    test("a tool's picture is left out, and the tool is not run again", async (t) => {
      const server = await startPickyServer(t, protocol, refusing(mark('shot')))
      const callback = t.mock.fn(() => image('shot'))
      const agent = new Agent({
        model: await server.model(),
        tools: [tool({ name: 'snap', description: 'Snaps.', callback })],
      })
      await assertAnswered(agent.invoke('Call snap'))
      assert.equal(callback.mock.callCount(), 1)
      assert.match(server.accepted.at(-1).body, NOTE)
    })

    test('a refused prompt fails its own run and no other', async (t) => {
      const server = await startPickyServer(t, protocol, refusing('forbidden words'))
      const agent = new Agent({ model: await server.model(), messages: [user('Kept'), assistant('Yes.')] })
      await assert.rejects(agent.invoke('Some forbidden words'), /HTTP 400/)
      assert.equal(server.requests.length, 1)
      await assertAnswered(agent.invoke('Hello'))
      assert.match(server.accepted.at(-1).body, /Kept.*Yes\..*Left out here.*Hello/)
    })

    test('a refusal of something else leaves nothing out once it is mended', async (t) => {
      const server = await startPickyServer(t, protocol, () => ({ message: 'Nope' }))
      const agent = new Agent({ model: await server.model(), messages: shown('a') })
      await assert.rejects(agent.invoke([{ text: 'Look' }, image('b')]), ({ message }) => !message.includes('refuses'))
      await assert.rejects(agent.invoke('Hello'), /Nope/)
      server.rules.length = 0
      await assertAnswered(agent.invoke('Again'))
      assertHolds(server.accepted.at(-1), ['a', 'b'])
      assert.doesNotMatch(server.accepted.at(-1).body, NOTE)
    })

    test('a schema that no rule foresaw goes in words, and the tool still works', async (t) => {
      const server = await startPickyServer(t, protocol, refusing('"format":"color"'))
      const schema = (format) => ({ type: 'object', properties: { value: { type: 'string', format } } })
      const tools = [returning('mail', 'sent', schema('date')), returning('paint', 'painted', schema('color'))]
      await assertAnswered(new Agent({ model: await server.model(), tools }).invoke('Call paint'))
      assert.match(server.accepted.at(-1).body, /painted/)
      assert.match(server.accepted.at(-1).body, /"format":"date".*must fit this JSON Schema.*color/)
    })

    test('a tool that is refused in any form is named, and fails one run', async (t) => {
      const server = await startPickyServer(t, protocol, refusing('"odd"', 'Invalid tool definition'))
      const agent = new Agent({ model: await server.model(), tools: [returning('odd', 1), returning('even', 2)] })
      await assert.rejects(agent.invoke('Hello'), /refuses the tool "odd"\./)
      await assertAnswered(agent.invoke('Call even'))
      assert.ok(warnings().some((line) => line.includes('leave out the tool "odd"')))
    })
  })
}

const { chat, responses, anthropic, bedrock } = PROTOCOLS

test('a tool that a refusal knows by number is named', async (t) => {
  for (const [protocol, wording] of [
    [anthropic, 'tools.1.custom.input_schema: JSON schema is invalid'],
    [bedrock, 'The value at toolConfig.tools.1.toolSpec.inputSchema is invalid'],
    [chat, "Invalid 'tools[1].function.parameters'"],
    [PROTOCOLS.google, 'Invalid value at tools[0].function_declarations[1].parameters'],
  ]) {
    const server = await startPickyServer(t, protocol, () => ({ message: wording }))
    const agent = new Agent({ model: await server.model(), tools: [returning('even', 2), returning('odd', 1)] })
    await assert.rejects(agent.invoke('Hello'), /That tool is "odd"/)
  }
})

test("a result's text that moderation refuses is left out in the same run", async (t) => {
  const server = await startPickyServer(t, chat, refusing('forbidden words', 'Flagged by our content policy'))
  const agent = new Agent({ model: await server.model(), tools: [returning('read', 'forbidden words')] })
  await assertAnswered(agent.invoke('Call read'))
})

test('JSON that is refused goes as text', async (t) => {
  const server = await startPickyServer(t, bedrock, refusing('"json":{"rows"'))
  await assertAnswered(
    new Agent({ model: await server.model(), tools: [returning('query', { rows: 7 })] }).invoke('Call query'),
  )
  assert.deepEqual(bedrock.turns(server.accepted.at(-1).json).at(-1).results[0].text, '{"rows":7}')
})

for (const [status, message] of [
  [500, 'image input is not supported - hint: you may need to provide the mmproj'],
  [404, 'No endpoints found that support image input'],
  [403, 'You do not have permission to access the File abc or it may not exist.'],
  [413, 'Request Entity Too Large'],
  [422, 'Input should be a valid string'],
]) {
  test(`a picture that is refused with a ${status} is found too`, async (t) => {
    const server = await startPickyServer(t, chat, refusing(mark('cat'), message, status))
    const agent = new Agent({ model: await server.model() })
    await assert.rejects(agent.invoke([image('cat')]), {
      statusCode: status,
      isRetryable: false,
      message: /refuses attachment 1/,
    })
    await assertAnswered(agent.invoke('Hello'))
  })
}

test('a refusal inside a reply that has begun is found too', async (t) => {
  const frames = [responses.wire.textReply('x')[0], responses.wire.exception('invalid_image', 'Unreadable')]
  const server = await startPickyServer(t, responses, (body) => body.includes(mark('b')) && { frames })
  await assertAnswered(new Agent({ model: await server.model(), messages: shown('a', 'b') }).invoke('Hello'))
  assertHolds(server.accepted.at(-1), ['a'], ['b'])
})

test('a 400 that passes is blamed on no picture', async (t) => {
  const server = await startPickyServer(t, chat, () => server.requests.length === 1 && {})
  const agent = new Agent({ model: await server.model(), messages: shown('a') })
  await assertAnswered(agent.invoke([image('b')]))
  assertHolds(server.accepted.at(-1), ['a', 'b'])
  assert.deepEqual(agent.modelState.keys(), [])
})

test('a refusal of an option sends nothing more', async (t) => {
  const server = await startPickyServer(t, chat, () => ({ message: "Invalid value for 'temperature'." }))
  await assert.rejects(new Agent({ model: await server.model() }).invoke([image('a')]), /temperature/)
  assert.equal(server.requests.length, 1)
})

test('under a limit on their number, the oldest pictures make way for a new one', async (t) => {
  const tooMany = (body) => body.split('"image_url":').length > 3 && { message: 'At most 2 image(s) may be provided' }
  const server = await startPickyServer(t, chat, tooMany)
  await assertAnswered(new Agent({ model: await server.model(), messages: shown('a', 'b') }).invoke([image('c')]))
  assertHolds(server.accepted.at(-1), ['b', 'c'], ['a'])
})

test('another model still gets what one refused', async (t) => {
  const [blind, seeing] = [await startPickyServer(t, chat, refusing(mark('cat'))), await startPickyServer(t, chat)]
  const agent = new Agent({ model: new ModelRouter([await blind.model(), await seeing.model()]) })
  await assertAnswered(agent.invoke([image('cat')]))
  assertHolds(seeing.accepted.at(-1), ['cat'])
})

test('hooks see one retry, and the reply is streamed once, also through middleware', async (t) => {
  const server = await startPickyServer(t, chat, refusing(mark('b')))
  const agent = new Agent({ model: await server.model(), messages: shown('a', 'b', 'c') })
  agent.addMiddleware(InvokeModelStage, async function* (context, next) {
    return yield* next({ ...context })
  })
  const seen = []
  for await (const { type, event } of agent.stream('Hello')) {
    if (type === 'modelRetryEvent' || event?.delta) seen.push(event?.delta.text ?? type)
  }
  assert.deepEqual(seen.filter(Boolean), ['modelRetryEvent', 'Done.'])
  assertHolds(server.accepted.at(-1), ['a', 'c'], ['b'])
})

test('a search goes on after a server failure, and ends at a cancel', async (t) => {
  const server = await startPickyServer(
    t,
    chat,
    () => server.requests.length === 3 && { status: 503 },
    refusing(mark('b')),
  )
  await assertAnswered(new Agent({ model: await server.model(), messages: shown('a', 'b') }).invoke('Hello'))
  assertHolds(server.accepted.at(-1), ['a'], ['b'])

  const agent = new Agent({ model: await server.model(), messages: shown('a', 'b') })
  server.requests.length = 0
  server.rules[0] = () => server.requests.length === 2 && agent.cancel()
  assert.equal((await agent.invoke('Hello')).stopReason, 'cancelled')
  assert.equal(server.requests.length, 2)
})

test('a server that keeps the conversation is never asked to follow a trial', async (t) => {
  const server = await startPickyServer(t, responses, refusing(mark('b')))
  const agent = new Agent({ model: await server.model({ stateful: true }) })
  await assert.rejects(agent.invoke([image('a'), image('b')]), /refuses attachment 2/)
  await assertAnswered(agent.invoke('Hello'))
  assert.equal(server.accepted.at(-1).json.previous_response_id, undefined)
})

test('a durable chat that is reloaded and resumed goes on without the attachment', async (t) => {
  const server = await startPickyServer(t, chat, refusing(mark('cat')))
  const storage = new InMemoryStorage()
  const open = async () =>
    getAgentStore(
      new Agent({ model: await server.model(), sessionManager: new SessionManager({ storage, durable: true }) }),
    )
  const store = await open()
  await store.send([{ text: 'Look' }, image('cat')])
  assert.match(store.getSnapshot().status.error.message, /refuses attachment 1/)
  const reloaded = await open()
  await reloaded.resume()
  assert.equal(reloaded.getSnapshot().status.type, 'idle')
})

test('a record of version 1 keeps its meaning', async () => {
  const fetch = stubFetch(chat, chat.wire.textReply('Done.'))
  const modelState = { 'belay:refused': { version: 1, models: { CaB9PWI1x: ['BP94oyh4A'] } } }
  const messages = [{ ...user('Look', image('a'), image('b')), trackingId: 'first' }, assistant('Seen.')]
  await assertAnswered(new Agent({ model: await chat.belay({ fetch }), messages, modelState }).invoke('Hello'))
  assertHolds(fetch.requests[0], ['a'], ['b'])
})
