// Strands is the oracle for what a provider is sent, and for what is made of its replies.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import { CONVERSATIONS, HELLO, leftOut } from '../providers/conversations.js'
import { call, plain } from '../providers/harness.js'
import { onBoth } from './compare.js'

/**
 * Declares tests that Belay and Strands send the same URL and body, and read the same events, content and stop reason.
 *
 * An intended difference is `{ reason, only, adjust }`. `adjust(seen, name)` edits `{ url, body }` or
 * `{ events, content, stopReason, error }` in place, and is applied to what each SDK did; `only` lists the cases that
 * it is for. One that is never needed fails a test.
 *
 * @param {object} table
 * @param {object} [table.requests] Cases of `{ messages, ...streamOptions, options }`, where `options` are the model's.
 * @param {object} [table.replies] Cases of frames.
 * @param {object[]} [table.requestDifferences]
 * @param {object[]} [table.replyDifferences]
 */
export function testAgainstStrands(protocol, table) {
  const { requests = CONVERSATIONS, replies = {}, requestDifferences = [], replyDifferences = [] } = table
  testCases('sends', requests, requestDifferences, async (sdk, { options, ...conversation }) => {
    const { request, error } = await call(protocol, { sdk, options, conversation: { ...HELLO, ...conversation } })
    if (!request) throw error
    return { url: request.url, body: request.json }
  })
  testCases('reads', replies, replyDifferences, async (sdk, reply) => {
    const { events, content, stopReason, error } = await call(protocol, { sdk, reply })
    // Where reasoning came from is Belay's own record.
    return plain({ events: events.map(({ provenance, ...event }) => event), content, stopReason, error: error?.name })
  })
}

/** A difference from Strands wherever a video cannot be sent. */
export const videoNote = {
  reason: 'The model is told what was left out.',
  only: ['a video'],
  adjust({ body }) {
    const [message] = body.messages ?? body.input
    if (typeof message.content === 'string') message.content = message.content.replace(`\n${leftOut('video')}`, '')
    else message.content = message.content.filter(({ text }) => text !== leftOut('video'))
  },
}

/** A difference from Strands on Chat Completions. */
export const userTextAsString = {
  reason: 'A user message that is only text is a string, which is all that some servers take.',
  adjust({ body }) {
    for (const message of body.messages.filter(({ role, content }) => role === 'user' && Array.isArray(content))) {
      if (message.content.every(({ type }) => type === 'text'))
        message.content = message.content.map(({ text }) => text).join('\n')
    }
  },
}

function testCases(verb, cases, differences, observe) {
  const unused = new Set(differences)
  for (const [name, given] of Object.entries(cases)) {
    test(`${verb} what Strands ${verb}: ${name}`, async () => {
      const seen = await onBoth((_module, sdk) => observe(sdk, given))
      for (const difference of differences.filter(({ only }) => only?.includes(name) ?? true)) {
        const before = structuredClone(seen)
        for (const side of seen) difference.adjust(side, name)
        if (!isDeepStrictEqual(seen, before) && !isDeepStrictEqual(...before)) unused.delete(difference)
      }
      assert.deepEqual(...seen.map(plain))
    })
  }
  if (differences.length === 0) return
  test(`each listed difference in what Strands ${verb} is needed`, () => {
    assert.deepEqual(
      [...unused].map(({ reason }) => reason),
      [],
    )
  })
}
