// What servers say besides the answer, read the same way by every provider: overflows, delays and keep-alives.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { call } from '../../test-support/providers/harness.js'
import { PROTOCOLS, refusalResponse } from '../../test-support/providers/protocols.js'

const OVERFLOWS = [
  'Prompt is too long: 210000 tokens > 200000 maximum',
  'Input is too long for requested model.',
  'Input too long.',
  'input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000',
  'Your input and output exceed your context limit.',
  'too many total text bytes: 9100000 > 9000000',
  "This model's maximum context length is 8192 tokens.",
  'Your input exceeds the context window of this model.',
  'Error: context_length_exceeded',
  'Prompt tokens exceed customer model maximum.',
  'The input token count exceeds the maximum number of tokens allowed.',
  'Please reduce the length of the messages or completion.',
  "This model's maximum prompt length is 131072.",
  'The number of tokens to keep is greater than the context length.',
  'The request exceeds the available context size.',
  'Context size has been exceeded.',
  "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
  'The decoder prompt (length 9000) is longer than the maximum model length of 8192.',
  'Your request exceeded model token limit: 262144',
  'invalid params, context window exceeds limit',
  'Prompt exceeds max length',
  'prompt too long; exceeded max context length by 808 tokens',
  'the input length exceeds the context length',
]

const NOW = 'Sat, 26 Dec 2026 12:00:00 GMT'

/** Headers, and the delay that they name. */
const DELAYS = [
  [{ 'retry-after-ms': '250', 'retry-after': '9' }, 250],
  [{ 'retry-after-ms': 'soon', 'retry-after': '1.5' }, 1500],
  [{ 'retry-after': 'Sat, 26 Dec 2026 12:00:07 GMT', date: NOW }, 7000],
  [{ 'retry-after': 'Sat, 26 Dec 2026 11:00:00 GMT', date: NOW }, undefined],
  [{ 'x-amz-retry-after': '800' }, 800],
  [{ 'retry-after': '-5' }, undefined],
]

const KEEP_ALIVES = [
  ': keep-alive\n\n',
  'data:\n\n',
  'event: keepalive\ndata: {"type":"keepalive"}\n\n',
  'event: ping\ndata: 1\n\n',
]

const saying = ({ body, ...rest }, message) => ({
  ...rest,
  body: body.error ? { error: { ...body.error, message } } : { message },
})

for (const protocol of Object.values(PROTOCOLS)) {
  const { refusals, wire } = protocol
  const errorFor = async (refusal, headers) => {
    const reply = refusalResponse({ ...refusal, headers: { ...refusal.headers, ...headers } })
    return (await call(protocol, { reply })).error
  }

  describe(protocol.name, () => {
    test("each server's wording of an overflow is one, but never on a 429", async () => {
      for (const message of OVERFLOWS) {
        assert.equal((await errorFor(saying(refusals.badRequest, message))).name, 'ContextWindowOverflowError', message)
        assert.equal((await errorFor(saying(refusals.throttle, message))).name, 'ModelThrottledError', message)
      }
    })

    test('a delay is read from each header that may have it', async () => {
      for (const [headers, delay] of DELAYS) {
        assert.equal((await errorFor(refusals.throttle, headers)).retryAfterMs, delay, JSON.stringify(headers))
      }
    })

    test('x-should-retry overrules the status', async () => {
      assert.equal((await errorFor(refusals.server, { 'x-should-retry': 'false' })).isRetryable, false)
      assert.equal((await errorFor(refusals.badRequest, { 'x-should-retry': 'true' })).isRetryable, true)
    })

    if (wire.contentType !== 'text/event-stream') return

    test('keep-alives, any line ending and a last event with no blank line make no difference', async () => {
      const frames = wire.textReply('Hel', 'lo').flatMap((frame) => [...KEEP_ALIVES, frame])
      for (const ending of ['\n', '\r\n', '\r']) {
        const reply = [frames.join('').trimEnd().replace(/\r?\n/g, ending)]
        assert.deepEqual((await call(protocol, { reply })).content, [{ text: 'Hello' }], JSON.stringify(ending))
      }
    })
  })
}

test("llama.cpp's `error:` field is a failure, though [DONE] follows it", async () => {
  const { chat } = PROTOCOLS
  const report = 'error: {"code":500,"message":"Context size has been exceeded.","type":"server_error"}\n\n'
  const { error } = await call(chat, { reply: [chat.wire.chunk({ content: 'Hel' }), report, chat.wire.done] })
  assert.equal(error.name, 'ContextWindowOverflowError')
})
