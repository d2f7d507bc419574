import {
  blockStart,
  blockStop,
  boom,
  calls,
  delta,
  messageStart,
  messageStop,
  metadata,
  reply,
  says,
  text,
  textDelta,
  toolUse,
} from '../../test-support/agents/script.js'
import { progress } from '../../test-support/agents/stage.js'
import { same } from '../../test-support/strands/scenarios.js'

const reasoning = (...deltas) => [
  blockStart,
  ...deltas.map((fields) => delta({ type: 'reasoningContentDelta', ...fields })),
  blockStop,
]
const citation = (title) =>
  delta({
    type: 'citationsDelta',
    citations: [
      {
        location: { type: 'web', url: 'https://example.com' },
        source: 'web',
        sourceContent: [{ text: 'quote' }],
        title,
      },
    ],
    content: [{ text: title }],
  })

same('a text turn', 'endTurn', { replies: [says('Hel', 'lo')] })

same('a tool turn', 'endTurn', {
  replies: [reply('toolUse', text('Let me see'), toolUse('c', 'c1'))],
  tools: { c: progress },
})

same('the tool use enters the history only after the tools finish', 'endTurn', {
  replies: [calls('c')],
  tools: { c: (stage) => stage.history },
  hooks: Object.fromEntries(
    ['modelMessage', 'beforeTools', 'beforeToolCall', 'afterToolCall', 'afterTools'].map((kind) => [
      kind,
      (_, stage) => stage.note(stage.history),
    ]),
  ),
})

same('events and history share the same message and block objects', 'endTurn', () => {
  const seen = new Set()
  const look = (pick) => (event, stage) => {
    stage.note(`${event.type} ${seen.has(pick(event))}`)
    seen.add(pick(event))
  }
  return {
    replies: [calls('a')],
    hooks: {
      modelMessage: look((event) => event.message),
      afterModelCall: look((event) => event.stopData.message),
      beforeTools: look((event) => event.message),
      afterToolCall: look((event) => event.result),
      toolResult: look((event) => event.result),
      afterTools: look((event) => event.message),
      messageAdded: look((event) => event.message),
      afterInvocation: ({ agent }, stage) => stage.note(agent.messages.map((message) => seen.has(message))),
    },
  }
})

const streams = {
  'metadata before the stop': [messageStart, ...text('a'), metadata(), messageStop('endTurn')],
  'no metadata': [messageStart, ...text('a'), messageStop('endTurn')],
  'two metadata events': [...says('a'), metadata({ outputTokens: 7, totalTokens: 17 })],
  'no block start': reply('endTurn', [textDelta('a'), textDelta('b'), blockStop]),
  'a block of whitespace': reply('endTurn', text(' \n'), text('a')),
  'an empty block': reply('endTurn', text(), text('a')),
  'no block': reply('endTurn'),
  'empty tool input': reply('toolUse', toolUse('a', 'a1', '')),
  'tool input whose key order matters': reply('toolUse', toolUse('a', 'a1', '{"z":1.5,"a":[1e21,"é😀"]}')),
  'signed reasoning': reply('endTurn', reasoning({ text: 'a' }, { text: 'b' }, { signature: 's' }), text('c')),
  'redacted reasoning': reply('endTurn', reasoning({ redactedContent: new Uint8Array([1, 2]) }), text('c')),
  citations: reply('endTurn', [blockStart, citation('one'), citation('two'), blockStop]),
}
for (const [kind, stream] of Object.entries(streams)) same(`a reply with ${kind}`, 'endTurn', { replies: [stream] })

for (const stopReason of ['stopSequence', 'contentFiltered', 'refusal', 'pauseTurn', 'somethingNew']) {
  same(`the stop reason ${stopReason} ends the turn`, stopReason, { replies: [reply(stopReason, text('a'))] })
}

const redacted = [
  ...reply('guardrailIntervened', text('secret')),
  {
    type: 'modelRedactionEvent',
    inputRedaction: { replaceContent: '[in]' },
    outputRedaction: { replaceContent: '[out]' },
  },
]
same('a guardrail redacts the input and the reply', 'guardrailIntervened', { replies: [redacted] })
same('a guardrail redacts tool results, which keep their ids', 'guardrailIntervened', {
  replies: [calls('a', 'b'), redacted],
})

const failures = {
  'fails at once': ['ModelError', [boom()]],
  'fails in mid-stream': ['ModelError', [messageStart, ...text('half'), boom()]],
  'reaches maxTokens': ['MaxTokensError', reply('maxTokens', text('half'))],
}
for (const [kind, [error, stream]] of Object.entries(failures)) {
  same(`a reply that ${kind} adds nothing, and the agent stays usable`, `${error} endTurn`, {
    replies: [stream],
    async drive(stage) {
      const { partialMessage } = await stage.run('hi')
      stage.note(JSON.stringify(partialMessage?.content))
      await stage.run('again')
    },
  })
}

same('a tool call is not run under another stop reason', 'endTurn', { replies: [reply('endTurn', toolUse('a', 'a1'))] })

same('a failure after a tool turn keeps that turn', 'ModelError', { replies: [calls('a'), [boom()]] })

same('the agent calls an overridden streamAggregated', 'endTurn', {
  drive(stage) {
    const { Message, TextBlock } = stage.sdk
    const inherited = stage.model.streamAggregated.bind(stage.model)
    stage.model.streamAggregated = async function* (messages, options) {
      const result = yield* inherited(messages, options)
      return { ...result, message: new Message({ ...result.message, content: [new TextBlock('overridden')] }) }
    }
    return stage.run('hi')
  },
})
