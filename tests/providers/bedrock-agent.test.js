// What takes an agent's loop: the one-off repairs, redaction and stalls.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inspect } from 'node:util'
import { Agent, ModelAuthError } from 'belay-agents'
import { plain, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS } from '../../test-support/providers/protocols.js'

const { bedrock } = PROTOCOLS
const { event, textReply } = bedrock.wire

async function setUp(replies, options, agentOptions) {
  const fetch = stubFetch(bedrock, ...replies)
  const model = await bedrock.belay({ fetch, ...options })
  return { agent: new Agent({ model, ...agentOptions }), model, requests: fetch.requests }
}

/** With no headers, as a page may see it. */
const refusal = (status, message) => () => Response.json({ message }, { status })

const HOUR = 3_600_000
const stamp = (ms) => new Date(ms).toISOString().replace(/[-:]|\.\d+/g, '')
const signedAt = ({ headers }) =>
  Date.parse(headers['x-amz-date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'))

/** Bedrock, with a clock that is `skew` ahead of ours. */
function skewed(skew) {
  return (request) => {
    const [now, signed] = [Date.now() + skew, signedAt(request)]
    if (Math.abs(now - signed) < 300_000) return textReply('Hi')
    const message =
      signed < now
        ? `Signature expired: ${stamp(signed)} is now earlier than ${stamp(now - 300_000)} (${stamp(now)} - 5 min.)`
        : `Signature not yet current: ${stamp(signed)} is still later than ${stamp(now + 300_000)} (${stamp(now)} + 5 min.)`
    return refusal(403, message)()
  }
}

for (const skew of [HOUR, -400 * 24 * HOUR]) {
  test(`a clock that is off by ${skew / HOUR} h costs one request, once`, async () => {
    const { agent, requests } = await setUp(Array(3).fill(skewed(skew)))
    assert.equal(String(await agent.invoke('One')), 'Hi')
    assert.equal(requests.length, 2)
    assert.equal(String(await agent.invoke('Two')), 'Hi')
    assert.equal(requests.length, 3)
  })
}

test('a clock that is put right afterwards is followed again', async () => {
  const { agent, requests } = await setUp([skewed(HOUR), skewed(HOUR), skewed(0), skewed(0)])
  await agent.invoke('One')
  assert.equal(String(await agent.invoke('Two')), 'Hi')
  assert.equal(requests.length, 4)
})

test('a clock is corrected once in a call, and not at all with retries off', async () => {
  for (const [agentOptions, count] of [
    [{}, 2],
    [{ retryStrategy: null }, 1],
  ]) {
    const { agent, requests } = await setUp([skewed(HOUR), skewed(2 * HOUR)], {}, agentOptions)
    await assert.rejects(agent.invoke('Hi'), { name: 'ModelAuthError', message: /clock/ })
    assert.equal(requests.length, count)
  }
})

const expired = refusal(403, 'The security token included in the request is expired')

test('expired credentials are asked for again', async () => {
  let asked = 0
  const credentials = async () => ({
    accessKeyId: 'AKIDDUMMY',
    secretAccessKey: DUMMY_KEY,
    sessionToken: `dummy-${++asked}`,
  })
  const { agent, requests } = await setUp([expired, textReply('Hi')], { clientConfig: { credentials } })
  assert.equal(String(await agent.invoke('Hi')), 'Hi')
  assert.deepEqual(
    requests.map(({ headers }) => headers['x-amz-security-token']),
    ['dummy-1', 'dummy-2'],
  )
})

test('an expired key is asked for once more, and only if a function gave it', async () => {
  for (const [apiKey, count] of [
    [() => DUMMY_KEY, 2],
    [DUMMY_KEY, 1],
  ]) {
    const { agent, requests } = await setUp(Array(3).fill(refusal(403, 'Bearer Token has expired')), { apiKey })
    await assert.rejects(agent.invoke('Hi'), ModelAuthError)
    assert.equal(requests.length, count)
  }
})

test('the session token that a signature error quotes is kept out of the error', async () => {
  const credentials = { accessKeyId: 'AKIDDUMMY', secretAccessKey: DUMMY_KEY, sessionToken: 'dummy/session+token==' }
  const mismatch = ({ headers }) =>
    refusal(403, `The signature does not match.\n'POST\nx-amz-security-token:${headers['x-amz-security-token']}\n'`)()
  const { agent } = await setUp([mismatch], { clientConfig: { credentials } })
  const error = await agent.invoke('Hi').catch((error) => error)
  assert.match(error.message, /does not match/)
  assert.doesNotMatch(inspect(error, { depth: null }), /session\+token/)
})

function thoughtful(signature) {
  const delta = (contentBlockIndex, delta) => event('contentBlockDelta', { contentBlockIndex, delta })
  return [
    delta(0, { reasoningContent: { text: 'Hmm.' } }),
    delta(0, { reasoningContent: { signature } }),
    delta(1, { text: 'Yes.' }),
    ...textReply().slice(-2),
  ]
}

const signatures = ({ json }) =>
  json.messages
    .flatMap(({ content }) => content.map((block) => block.reasoningContent?.reasoningText.signature))
    .join('')

const bound = refusal(400, 'messages.3.content.0: The `thinking` block is bound to a different conversation.')

test('thinking that is bound to a different conversation stays out of requests, and in the history', async () => {
  const replies = [...['a', 'b', 'c'].map(thoughtful), bound, thoughtful('d'), thoughtful('e')]
  const { agent, requests } = await setUp(replies)
  for (const prompt of ['1', '2', '3', '4', '5']) await agent.invoke(prompt)
  assert.deepEqual(requests.map(signatures), ['', 'a', 'ab', 'abc', 'a', 'ad'])
  assert.equal(agent.messages.filter(({ content }) => content[0].type === 'reasoningBlock').length, 5)

  const saved = { messages: plain(agent.messages), modelState: plain(agent.modelState.getAll()) }
  const restored = await setUp([textReply('Hi')], {}, saved)
  await restored.agent.invoke('6')
  assert.equal(signatures(restored.requests[0]), 'ade')
})

const guardrailConfig = { guardrailIdentifier: 'g1', guardrailVersion: '1', redaction: { output: true } }
const blocked = bedrock.wire.reply({ deltas: ['Sorry.'], stopReason: 'guardrail_intervened' })

for (const [name, reply] of [
  ['', blocked],
  [', even if the stream is cut before its trace', blocked.slice(0, -1)],
]) {
  test(`what a guardrail blocks leaves the history${name}`, async () => {
    const { agent, requests } = await setUp([reply, textReply('Hi')], { guardrailConfig })
    assert.equal((await agent.invoke('Something forbidden')).stopReason, 'guardrailIntervened')
    await agent.invoke('Hello')
    const texts = requests[1].json.messages.map(({ content }) => content[0].text)
    assert.deepEqual(texts, ['[User input redacted.]', '[Assistant output redacted.]', 'Hello'])
  })
}

test('what a guardrail blocks is redacted even if the connection breaks before its trace', async () => {
  const frames = blocked.slice(0, -1)
  const body = new ReadableStream({
    pull: (controller) =>
      frames.length ? controller.enqueue(frames.shift()) : controller.error(new TypeError('terminated')),
  })
  const { agent } = await setUp([new Response(body), blocked], { guardrailConfig })
  await agent.invoke('Something forbidden')
  assert.equal(agent.messages[0].content[0].text, '[User input redacted.]')
})

test('a server that is silent for requestTimeout has stalled', async () => {
  const { agent } = await setUp([new Response(new ReadableStream())], { requestTimeout: 20 }, { retryStrategy: null })
  await assert.rejects(agent.invoke('Hi'), { name: 'ModelNetworkError', kind: 'stalled' })
})
