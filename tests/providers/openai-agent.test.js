// What OpenAIModel remembers from turn to turn, and how it mends a refused request, inside an agent.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { AfterToolsEvent, Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { chat, responses } = PROTOCOLS
const refusal = (error) => Response.json({ error }, { status: 400 })
const kinds = ({ json }) => json.input.map((item) => item.type ?? item.role)
const thinkingCall = responses.wire.reply({
  reasoning: { text: 'Hmm.', signature: 'sealed' },
  calls: [{ name: 'clock' }],
})

async function agentOn(protocol, options, ...replies) {
  const fetch = stubFetch(protocol, ...replies)
  const runs = []
  const clock = tool({ name: 'clock', description: 'The time.', callback: () => `Run ${runs.push(1)}` })
  const agent = new Agent({ model: await protocol.belay({ fetch, ...options }), tools: [clock] })
  return { agent, requests: fetch.requests, runs }
}

test('encrypted reasoning goes back with its call, and is dropped for good once it is refused', async () => {
  const stale = refusal({ code: 'invalid_encrypted_content', message: 'It could not be verified.' })
  const done = responses.wire.textReply('Noon.')
  const { agent, requests, runs } = await agentOn(responses, {}, thinkingCall, stale, done, done)
  assert.equal(String(await agent.invoke('Time?')), 'Noon.')
  await agent.invoke('Thanks.')

  assert.equal(runs.length, 1)
  assert.equal(requests[1].json.input[1].encrypted_content, 'sealed')
  assert.deepEqual(requests.slice(1).map(kinds), [
    ['user', 'reasoning', 'function_call', 'function_call_output'],
    ['user', 'function_call', 'function_call_output'],
    ['user', 'function_call', 'function_call_output', 'message', 'user'],
  ])
})

test('a refusal that the repair does not cure ends the run', async () => {
  const stale = () => refusal({ code: 'invalid_encrypted_content', message: 'It could not be verified.' })
  const { agent, requests } = await agentOn(responses, {}, thinkingCall, stale, stale)
  await assert.rejects(agent.invoke('Time?'), { name: 'ModelError', code: 'invalid_encrypted_content' })
  assert.equal(requests.length, 3)
})

test("a server's dialect costs one refused request in a conversation", async () => {
  const unknown = refusal({ message: 'Unrecognized request argument supplied: max_completion_tokens' })
  const done = chat.wire.textReply('Hi.')
  const { agent, requests } = await agentOn(chat, { maxTokens: 50 }, unknown, done, done)
  await agent.invoke('Hello')
  await agent.invoke('Again')
  assert.deepEqual(
    requests.map(({ json }) => json.max_tokens),
    [undefined, 50, 50],
  )
})

test("Groq's failed tool call is sampled once more", async () => {
  const failed = refusal({ code: 'tool_use_failed', message: 'Failed to call a function.', failed_generation: '<f' })
  const { agent } = await agentOn(chat, {}, failed, chat.wire.textReply('Noon.'))
  assert.equal(String(await agent.invoke('Time?')), 'Noon.')
})

test('a stateful model sends each thing once, and follows only whole responses', async () => {
  const { reply } = responses.wire
  const cut = reply({ id: 'cut', deltas: ['No'] }).slice(0, -1)
  const answers = [reply({ id: 'second', deltas: ['Noon.'] }), reply({ id: 'third', deltas: ['Welcome.'] })]
  const first = reply({ id: 'first', calls: [{ name: 'clock' }] })
  const { agent, requests } = await agentOn(responses, { stateful: true }, first, cut, ...answers)
  await agent.invoke('Time?')
  assert.deepEqual([agent.messages, agent.modelState.get('responseId')], [[], 'second'])
  await agent.invoke('Thanks.')

  assert.deepEqual(
    requests.map((request) => [request.json.previous_response_id, ...kinds(request)]),
    [
      [undefined, 'user'],
      ['first', 'function_call_output'],
      ['first', 'function_call_output'],
      ['second', 'user'],
    ],
  )
})

const EARLY_ENDS = {
  'a limit': { limits: { turns: 1 } },
  'a cancel': { afterTools: ({ agent }) => agent.cancel() },
  'a hook': { afterTools: (event) => Object.assign(event, { endTurn: true }) },
}

for (const [cause, { limits, afterTools }] of Object.entries(EARLY_ENDS)) {
  for (const session of [undefined, { durable: false }, { durable: true }]) {
    test(`a stateful model hears of tools that ran before ${cause}: ${JSON.stringify(session)}`, async () => {
      const { reply } = responses.wire
      const replies = [reply({ id: 'first', calls: [{ name: 'clock' }] }), reply({ id: 'second', deltas: ['Noon.'] })]
      const [fetch, storage] = [stubFetch(responses, ...replies), new InMemoryStorage()]
      const open = async () =>
        new Agent({
          model: await responses.belay({ fetch, stateful: true }),
          tools: [tool({ name: 'clock', description: 'The time.', callback: () => '12:00' })],
          ...(session && { sessionManager: new SessionManager({ storage, ...session }) }),
        })
      const first = await open()
      if (afterTools) first.addHook(AfterToolsEvent, afterTools)
      await first.invoke('Time?', { limits })
      const next = session ? await open() : first
      await next.invoke('Go on.')

      const { previous_response_id, input } = fetch.requests[1].json
      assert.deepEqual([previous_response_id, input[0].output, input.at(-1).role], ['first', '12:00', 'user'])
      assert.doesNotMatch(JSON.stringify(input), /Time\?/)
      assert.deepEqual(next.messages, [])
    })
  }
}

test('the store shows each thing once when a stateful model is stopped after its tools', async () => {
  const { reply } = responses.wire
  const replies = [reply({ id: 'first', calls: [{ name: 'clock' }] }), reply({ id: 'second', deltas: ['Noon.'] })]
  const { agent, requests } = await agentOn(responses, { stateful: true }, ...replies)
  const store = getAgentStore(agent)
  agent.addHook(AfterToolsEvent, () => agent.cancel())
  await store.send('Time?')
  await store.send('Go on.')

  assert.equal(requests[1].json.input[0].output, 'Run 1')
  const parts = store.getSnapshot().messages.flatMap((message) => message.parts)
  assert.deepEqual(
    parts.map((part) => part.text ?? part.name),
    ['Time?', 'clock', 'Go on.', 'Noon.'],
  )
})
