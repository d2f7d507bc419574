import assert from 'node:assert/strict'
import { test } from 'node:test'
import { user } from '../../test-support/providers/conversations.js'
import { call, recordedFrames, testRecordings } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { needsRecordings, recordedEvents, recordingNames } from '../../test-support/providers/recordings.js'

const { google } = PROTOCOLS

const usageOf = (inputTokens, outputTokens, reasoningTokens) => ({
  inputTokens,
  outputTokens,
  totalTokens: inputTokens + outputTokens,
  reasoningTokens,
})
const callsIn = (content) =>
  content.flatMap(({ toolUse }) => (toolUse ? [[toolUse.name, toolUse.input, 'reasoningSignature' in toolUse]] : []))

const textOf =
  (isThought) =>
  ({ candidates }) =>
    candidates[0].content.parts.flatMap(({ text, thought = false }) => (text && thought === isThought ? text : []))
const [TEXT, THOUGHT] = [textOf(false), textOf(true)]

testRecordings(google, {
  'google-text'({ content, stopReason, usage }, recorded) {
    assert.deepEqual(content, [{ text: recorded(TEXT) }])
    assert.deepEqual([stopReason, usage], ['endTurn', usageOf(9, 208, 185)])
  },
  'google-reasoning'({ content, stopReason, usage }, recorded) {
    const text = recorded(TEXT)
    assert.deepEqual([content, stopReason, usage], [[{ text }], 'endTurn', usageOf(9, 285, 256)])
  },
  'google-tool-call'({ content, stopReason, usage }) {
    assert.deepEqual(callsIn(content), [['weather', { location: 'San Francisco' }, true]])
    assert.deepEqual([content.length, stopReason, usage], [1, 'toolUse', usageOf(29, 60, 45)])
  },
  'google-stream-no-args-tool-call'({ content, stopReason, usage }, recorded) {
    assert.equal(content[0].reasoning.text, recorded(THOUGHT))
    const screens = ['A', 'B', 'C'].map((id) => ['read_screen', { id }, false])
    assert.deepEqual(callsIn(content), [['read_theme', {}, true], ...screens])
    assert.equal(new Set(content.slice(1).map(({ toolUse }) => toolUse.toolUseId)).size, 4)
    assert.deepEqual([stopReason, usage], ['toolUse', usageOf(249, 241, 183)])
  },
})

test('each recorded signature goes back on the part that it came on', needsRecordings, async () => {
  const signed = (contents) =>
    contents
      .flatMap(({ parts }) => parts)
      .filter(({ thoughtSignature }) => thoughtSignature)
      .map(({ text, functionCall, thoughtSignature }) => [text, functionCall?.name, thoughtSignature])
  for (const file of recordingNames(google.recordings)) {
    const { message } = await call(google, { reply: recordedFrames(google, file) })
    const { request } = await call(google, { conversation: { messages: [user('Hello'), message, user('Go on')] } })
    const received = signed(recordedEvents(google.recordings, file).map(({ candidates }) => candidates[0].content))
    assert.equal(received.length, 1)
    assert.deepEqual(signed(request.json.contents), received, file)
  }
})
