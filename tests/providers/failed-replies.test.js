// A reply that failed, or is empty, never passes for an answer, and the conversation goes on after it.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, Model, tool } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { getAgentStore } from 'belay-agents/ui'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { call, drain, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { anthropic, bedrock, chat, google, responses, vercel } = PROTOCOLS

async function agentOf(protocol, ...replies) {
  const fetch = stubFetch(protocol, ...replies)
  const tools = [tool({ name: 'save', description: 'Saves.', callback: () => 'saved' })]
  return { agent: new Agent({ model: await protocol.belay({ fetch }), tools }), requests: fetch.requests }
}

for (const protocol of [...Object.values(PROTOCOLS), AI_SDK.chatV3, AI_SDK.responsesV4]) {
  const { reply, textReply, toolCallReply } = protocol.wire
  const [empty, hi] = [reply({}), textReply('Hi')]

  describe(`an empty reply on ${protocol.name}`, () => {
    test('is asked for once more', async () => {
      const { agent } = await agentOf(protocol, textReply(' \n'), hi)
      assert.equal(String(await agent.invoke('Hello')), 'Hi')
      assert.equal(agent.messages.length, 2)
    })

    test('then fails, even with reasoning, and the next prompt is answered', async () => {
      const { agent } = await agentOf(protocol, empty, reply({ reasoning: { text: 'Hm', signature: 'c2ln' } }), hi)
      await assert.rejects(agent.invoke('Hello'), { name: 'ModelError', code: 'empty_reply', isRetryable: false })
      assert.equal(agent.messages.length, 1)
      assert.equal(String(await agent.invoke('Hello?')), 'Hi')
    })

    test('is a failure in the store, which retry() mends', async () => {
      const store = getAgentStore((await agentOf(protocol, empty, empty, hi)).agent)
      await store.send('Hello')
      assert.equal(store.getSnapshot().status.error.code, 'empty_reply')
      await store.retry()
      assert.deepEqual(store.getSnapshot().messages.at(-1).parts, [{ type: 'text', text: 'Hi' }])
    })

    test('ends the turn after tool results', async () => {
      const { agent } = await agentOf(protocol, toolCallReply({ name: 'save' }), empty, hi)
      assert.equal((await agent.invoke('Save it')).stopReason, 'endTurn')
      assert.equal(String(await agent.invoke('Hello')), 'Hi')
    })
  })
}

test('an empty reply with an unknown reason fails after tool results too', async () => {
  const other = google.wire.reply({ stopReason: 'OTHER' })
  const { agent } = await agentOf(google, google.wire.toolCallReply({ name: 'save' }), other, other)
  await assert.rejects(agent.invoke('Save it'), { code: 'empty_reply', message: /"other"/ })
})

test('a reply that a filter stopped before its first word is shown as stopped', async () => {
  const store = getAgentStore((await agentOf(chat, chat.wire.reply({ stopReason: 'content_filter' }))).agent)
  await store.send('Hello')
  const { messages, status } = store.getSnapshot()
  assert.deepEqual(
    [messages[1].status, messages[1].parts, status.result.stopReason],
    ['stopped', [], 'contentFiltered'],
  )
})

describe('a finish reason that reports a failure', () => {
  for (const [protocol, stopReason, name, attempts] of [
    [bedrock, 'malformed_tool_use', 'ModelError', 2],
    [bedrock, 'malformed_model_output', 'ModelError', 2],
    [vercel, 'malformed_tool_use', 'ModelError', 2],
    [anthropic, 'schema_enforcement_failed', 'ModelError', 2],
    [google, 'TOO_MANY_TOOL_CALLS', 'ModelError', 2],
    [google, 'MISSING_THOUGHT_SIGNATURE', 'ModelError', 1],
    [google, 'ESCALATION', 'ModelError', 1],
    [google, 'PUP_LIMITED_DISABLED', 'ModelAuthError', 1],
    [chat, 'MALFORMED_FUNCTION_CALL', 'ModelError', 2],
    [AI_SDK.chatV4, 'ESCALATION', 'ModelError', 1],
  ]) {
    test(`${stopReason} on ${protocol.name} is a ${name}, whatever came before it`, async () => {
      const failed = protocol.wire.reply({ deltas: ['Let me see'], stopReason })
      const { agent, requests } = await agentOf(
        protocol,
        ...Array(attempts).fill(failed),
        protocol.wire.textReply('Hi'),
      )
      await assert.rejects(agent.invoke('Hello'), { name, code: stopReason })
      assert.deepEqual([requests.length, agent.messages.length], [attempts, 1])
      assert.equal(String(await agent.invoke('Hello?')), 'Hi')
    })
  }

  test("Anthropic's server_timeout is the server's fault", async () => {
    const { error } = await call(anthropic, {
      reply: anthropic.wire.reply({ deltas: ['The'], stopReason: 'server_timeout' }),
    })
    assert.deepEqual([error.name, error.isRetryable], ['ModelServerError', true])
  })

  test('a signature that Gemini misses is replaced', async () => {
    const { reply, textReply } = google.wire
    const signed = reply({ reasoning: { text: 'Hm', signature: 'stale' }, calls: [{ name: 'save' }] })
    const { agent, requests } = await agentOf(
      google,
      signed,
      reply({ stopReason: 'MISSING_THOUGHT_SIGNATURE' }),
      textReply('Hi'),
    )
    assert.equal(String(await agent.invoke('Save it')), 'Hi')
    assert.match(requests[2].body, /skip_thought_signature_validator/)
  })
})

test('Anthropic is asked for the answer after a compaction', async () => {
  const { event, reply, textReply } = anthropic.wire
  const [first, ...last] = reply({ stopReason: 'compaction' })
  const summary = { type: 'compaction', content: 'So far' }
  const block = event({ type: 'content_block_start', index: 0, content_block: summary })
  const { agent, requests } = await agentOf(anthropic, [first, block, ...last], textReply('Hi'))
  assert.equal(String(await agent.invoke('Hello')), 'Hi')
  assert.deepEqual(requests[1].json.messages.at(-1).content, [summary])
})

test("Gemini's unspecified block reason is no block", async () => {
  const feedback = google.wire.event({ promptFeedback: { blockReason: 'BLOCKED_REASON_UNSPECIFIED' } })
  const { content, stopReason } = await call(google, { reply: [feedback, ...google.wire.textReply('Hi')] })
  assert.deepEqual([content, stopReason], [[{ text: 'Hi' }], 'endTurn'])
})

describe('an error', () => {
  const refused = async (protocol, status, error) =>
    (await call(protocol, { reply: Response.json({ type: 'error', error }, { status }) })).error

  test("for a contract's spending limit is not retried", async () => {
    const details = { error_code: 'contract_spend_limit_reached' }
    assert.equal(
      (await refused(anthropic, 429, { type: 'rate_limit_error', message: 'No', details })).name,
      'ModelQuotaError',
    )
  })

  for (const protocol of [chat, responses, AI_SDK.chatV4, AI_SDK.responsesV4]) {
    test(`about content or policy, inside a stream of ${protocol.name}, is not retried`, async () => {
      for (const code of [
        ...['image_too_large', 'image_parse_error', 'unsupported_image_media_type', 'failed_to_download_image'],
        ...['data_residency_mismatch', 'misalignment_policy_violation'],
      ]) {
        const { error } = await call(protocol, { reply: [protocol.wire.exception(code, 'No')] })
        assert.deepEqual([error.name, error.code, error.isRetryable], ['ModelError', code, false])
      }
    })
  }

  for (const protocol of [chat, responses, anthropic, AI_SDK.chatV4]) {
    test(`on ${protocol.name} may give its delay in words`, async () => {
      const message = 'Requests have exceeded the rate limit. Please retry after 45 seconds. See the portal.'
      assert.equal((await refused(protocol, 429, { code: '429', message })).retryAfterMs, 45_000)
    })
  }

  test("in Anthropic's other wording is an overflow", async () => {
    const error = { type: 'invalid_request_error', message: 'input length exceeds context window' }
    assert.equal((await refused(anthropic, 400, error)).name, 'ContextWindowOverflowError')
  })

  test('that a custom or wrapped model throws is an overflow by its words or its code, unless it is a throttle', async () => {
    for (const [thrown, name] of [
      [new Error('context_length_exceeded'), 'ContextWindowOverflowError'],
      [Object.assign(new Error('No'), { code: 'context_length_exceeded' }), 'ContextWindowOverflowError'],
      [Object.assign(new Error('Reduce the length of the messages'), { status: 429 }), 'ModelError'],
      [new Error('No'), 'ModelError'],
    ]) {
      const fail = () => {
        throw thrown
      }
      class Custom extends Model {
        getConfig = () => ({})
        stream = fail
      }
      const provider = { specificationVersion: 'v4', provider: 'acme', modelId: 'one', doStream: fail }
      for (const model of [new Custom(), new VercelModel({ provider })]) {
        const { error } = await drain(model)
        assert.deepEqual([error.name, error.cause], [name, thrown])
      }
    }
  })
})
