// Replies that look finished and are not, and ones that go on after they have looked finished.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { setImmediate as tick } from 'node:timers/promises'
import { Agent, tool } from 'belay-agents'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { drain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { anthropic, chat, google, responses, vercel } = PROTOCOLS

const read = async (protocol, frames) => drain(await protocol.belay({ fetch: stubFetch(protocol, frames) }))

/** `ran` has the input of each run of the tool `wipe`. */
async function wiping(protocol, replies, settings) {
  const ran = []
  const fetch = stubFetch(protocol, ...replies, protocol.wire.textReply('Done'))
  const tools = [tool({ name: 'wipe', description: 'Wipes.', callback: (input) => ran.push(input) && 'wiped' })]
  const agent = new Agent({ model: await protocol.belay({ fetch, ...settings }), tools, retryStrategy: null })
  return { agent, ran, requests: fetch.requests }
}

describe('Responses', () => {
  const { event } = responses.wire
  const message = (text) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] })
  const done = (item) => event({ type: 'response.output_item.done', item })
  const completed = (...output) => event({ type: 'response.completed', response: { status: 'completed', output } })

  test('text that the deltas lacked is taken from the finished item', async () => {
    const delta = event({ type: 'response.output_text.delta', delta: 'The dose is 1' })
    const { content } = await read(responses, [delta, done(message('The dose is 1.5 mg')), completed()])
    assert.deepEqual(content, [{ text: 'The dose is 1.5 mg' }])
  })

  test('a message that is only in the final response is kept', async () => {
    const reasoning = { type: 'reasoning', summary: [] }
    const { content } = await read(responses, [done(reasoning), completed(reasoning, message('Noon'))])
    assert.deepEqual(content, [{ text: 'Noon' }])
  })

  test('a call that is marked incomplete is a cut', async () => {
    const call = { type: 'function_call', status: 'incomplete', call_id: 'c', name: 'wipe', arguments: '' }
    assert.equal((await read(responses, [done(call), completed(call)])).error.kind, 'truncated')
  })

  test('a stateful run that failed still has its input and results to send', async () => {
    const down = () => new TypeError('Failed to fetch')
    const replies = [down(), responses.wire.toolCallReply({ name: 'wipe' }), down()]
    const { agent, ran, requests } = await wiping(responses, replies, { stateful: true })
    await assert.rejects(agent.invoke('Wipe it'), { kind: 'connect' })
    await assert.rejects(agent.resume(), { kind: 'connect' })
    await agent.resume()
    assert.match(requests[1].body, /Wipe it/)
    assert.deepEqual(
      requests[3].json.input.map(({ output }) => output),
      ['wiped'],
    )
    assert.deepEqual([ran.length, agent.messages], [1, []])
  })
})

test('Anthropic: a null stop reason does not close an open block', async () => {
  const frames = [
    { type: 'message_start', message: { id: 'm' } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'The dose is 1' } },
    { type: 'message_delta', delta: { stop_reason: null } },
    { type: 'message_stop' },
  ]
  assert.equal((await read(anthropic, frames.map(anthropic.wire.event))).error.kind, 'truncated')
})

test('Gemini: a call whose arguments never came does not run', async () => {
  const { chunk } = google.wire
  const frames = [chunk([{ functionCall: { name: 'wipe', willContinue: true } }]), chunk([], { finishReason: 'STOP' })]
  const { agent, ran } = await wiping(google, [frames])
  await agent.invoke('Wipe it')
  assert.deepEqual([ran, agent.messages[2].content[0].status], [[], 'error'])
})

test('Chat: calls that each come with a finish reason all run, however long they take together', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] })
  const call = (index) => ({ index, id: `c${index}`, function: { name: 'wipe', arguments: `{"n":${index}}` } })
  const frames = [0, 1, 2, 3, 4].map((index) => chat.wire.chunk({ tool_calls: [call(index)] }, 'tool_calls'))
  frames.push(chat.wire.done)
  async function pull(stream) {
    await tick()
    t.mock.timers.tick(400)
    await tick()
    stream.enqueue(Buffer.from(frames.shift()))
  }
  const body = new ReadableStream({ pull }, { highWaterMark: 0 })
  const { agent, ran } = await wiping(chat, [new Response(body)])
  await agent.invoke('Wipe them')
  assert.equal(ran.length, 5)
})

describe('VercelModel, on a finish reason that the AI SDK does not know', () => {
  for (const [stopReason, name] of Object.entries({
    error: 'ModelServerError',
    abort: 'ModelServerError',
    insufficient_system_resource: 'ModelServerError',
    model_length: 'MaxTokensError',
  })) {
    test(`${stopReason} is a ${name}, as on the native model`, async () => {
      for (const protocol of [chat, AI_SDK.chatV4]) {
        const { agent } = await wiping(protocol, [chat.wire.reply({ deltas: ['The dose is 1'], stopReason })])
        await assert.rejects(agent.invoke('Dose?'), { name })
      }
    })
  }

  test('any other is passed on, and runs no tool', async () => {
    const stopReason = 'some_new_reason'
    const { agent, ran } = await wiping(vercel, [vercel.wire.reply({ calls: [{ name: 'wipe' }], stopReason })])
    assert.deepEqual([(await agent.invoke('Wipe it')).stopReason, ran], [stopReason, []])
  })
})
