// Summaries and proactive compression. The sliding window's cuts are compared in tests/conversation/window.slow.test.js.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { transcript } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, messageStop, metadata, says, text } from '../../test-support/agents/script.js'
import { seeded } from '../../test-support/random.js'
import { modelOf, times } from '../../test-support/retry.js'
import { agree, strands } from '../../test-support/strands/compare.js'
import { same } from '../../test-support/strands/scenarios.js'

const overflow = (sdk) => [boom(sdk.ContextWindowOverflowError)]
const exchanges = (count) =>
  times(count * 2, (n) => ({ role: n % 2 ? 'assistant' : 'user', content: [{ text: `m${n}` }] }))
/** A reply that reports this much of the scripted model's 100,000 tokens as used. */
const fills = (tokens) => [
  messageStart,
  ...text('ok'),
  messageStop('endTurn'),
  metadata({ inputTokens: tokens - 5, totalTokens: tokens }),
]

/** Each SDK words its request for a summary in its own way, so a model apart writes them. */
function summarizing(sdk, config, summaries = [says('summary')]) {
  return new sdk.SummarizingConversationManager({ model: modelOf('again', summaries, sdk), ...config })
}

const twice = async (stage) => {
  await stage.run('1234')
  await stage.run('1234')
}

same('an overflow replaces the oldest 30% with one user message', 'endTurn', (sdk) => ({
  config: { conversationManager: summarizing(sdk), messages: exchanges(10) },
  replies: [overflow(sdk)],
}))

same('summaries follow one another until the request fits, and pinFirst holds', 'endTurn', (sdk) => ({
  config: { conversationManager: summarizing(sdk, { pinFirst: 2 }), messages: exchanges(15) },
  replies: [calls('a'), overflow(sdk), overflow(sdk)],
}))

same('the last 10 messages are spared, so a short history overflows', 'ContextWindowOverflowError', (sdk) => ({
  config: { conversationManager: summarizing(sdk), messages: exchanges(4) },
  replies: [overflow(sdk)],
}))

same('a long history is not summarized until it overflows', 'endTurn', (sdk) => ({
  config: { conversationManager: summarizing(sdk), messages: exchanges(30) },
}))

test('a failed summary is thrown with the overflow as its cause, and loses nothing', async () => {
  const outcome = await agree(async (sdk) => {
    const conversationManager = summarizing(sdk, {}, [[boom(sdk.ModelError)]])
    const model = modelOf('m', [overflow(sdk)], sdk)
    const agent = new sdk.Agent({ model, conversationManager, messages: exchanges(10), printer: false })
    const { name, cause } = await agent.invoke('hi').catch((error) => error)
    return [name, cause.name, agent.messages.length]
  })
  assert.deepEqual(outcome, ['ModelError', 'ContextWindowOverflowError', 21])
})

test('the routed model writes the summary, with the given prompt and no tools', async () => {
  const outcome = await agree(async (sdk) => {
    const chosen = modelOf('B', [overflow(sdk), says('summary')], sdk)
    const strategy = { select: async ({ candidates }) => candidates[1] }
    const agent = new sdk.Agent({
      model: new sdk.ModelRouter([modelOf('A', [], sdk), chosen], { strategy }),
      conversationManager: new sdk.SummarizingConversationManager({ summarizationSystemPrompt: 'Sum up.' }),
      tools: [sdk.tool({ name: 'a', description: 'A tool.', callback: () => 'ok' })],
      messages: exchanges(6),
      printer: false,
    })
    await agent.invoke('hi')
    const { messages, options } = chosen.calls[1]
    return [transcript(messages.slice(0, -1)), options.systemPrompt, options.toolSpecs ?? []]
  })
  assert.deepEqual(outcome, [['user: m0', 'assistant: m1', 'user: m2'], 'Sum up.', []])
})

test('random histories are cut at the same place', async () => {
  const { pick } = seeded(5)
  const call = (toolUseId) => [
    { role: 'assistant', content: [{ toolUse: { name: 'a', toolUseId, input: {} } }] },
    { role: 'user', content: [{ toolResult: { toolUseId, status: 'success', content: [{ text: toolUseId }] } }] },
  ]
  const exchange = (n) => exchanges(1).toSpliced(1, 0, ...times(pick([0, 0, 1, 3]), (i) => call(`t${n}-${i}`)).flat())
  let summaries = 0
  for (let round = 0; round < 300; round++) {
    const history = times(pick([1, 2, 4, 7]), exchange).flat()
    pick([...history, ...times(history.length, () => ({}))]).metadata = { custom: { pinned: true } }
    const config = {
      summaryRatio: pick([undefined, 0, 0.25, 0.5, 0.7, 2]),
      preserveRecentMessages: pick([undefined, 0, 1, 3]),
      pinFirst: pick([undefined, 0, 1, 2, 3]),
    }
    const { reduced } = await agree(async (sdk) => {
      const model = modelOf('summary', [], sdk)
      const agent = { messages: history.map((data) => sdk.Message.fromMessageData(structuredClone(data))) }
      const reduced = await new sdk.SummarizingConversationManager(config).reduce({ agent, model })
      // Only Belay marks a summary as one.
      for (const each of agent.messages) if (each.metadata?.custom.belay?.kind === 'summary') delete each.metadata
      return { reduced, sent: model.calls[0]?.messages.slice(0, -1), kept: agent.messages }
    }, JSON.stringify(config))
    summaries += reduced
  }
  assert.ok(summaries > 100, `only ${summaries} summaries were compared`)
})

for (const [name, make] of Object.entries({
  'the sliding window': (sdk, config) => new sdk.SlidingWindowConversationManager(config),
  'the summarizer': summarizing,
})) {
  for (const [proactiveCompression, tokens, length] of [
    [true, 69_998, 24],
    [true, 69_999, name === 'the summarizer' ? 19 : 22],
    [{ compressionThreshold: 0.9 }, 80_000, 24],
    [false, 99_999, 24],
  ]) {
    same(`${name} with ${JSON.stringify(proactiveCompression)} at ${tokens + 1} tokens`, 'endTurn endTurn', (sdk) => ({
      config: { conversationManager: make(sdk, { proactiveCompression }), messages: exchanges(10) },
      replies: [fills(tokens)],
      async drive(stage) {
        await twice(stage)
        assert.equal(stage.history.length, length)
      },
    }))
  }
}

same('a proactive summary that fails holds up nothing', 'endTurn endTurn', (sdk) => ({
  config: {
    conversationManager: summarizing(sdk, { proactiveCompression: true }, [[boom()]]),
    messages: exchanges(10),
  },
  replies: [fills(90_000)],
  drive: twice,
}))

same("a user's manager is asked ahead with no error, and may throw", 'endTurn endTurn', (sdk) => {
  const asked = []
  class Mine extends sdk.ConversationManager {
    name = 'mine'
    reduce(options) {
      asked.push([this._compressionThreshold, Object.keys(options), options.error?.name])
      if (!options.error) throw boom()
      return options.agent.messages.splice(0, 2).length > 0
    }
  }
  return {
    config: { conversationManager: new Mine({ proactiveCompression: { compressionThreshold: 0.5 } }) },
    replies: [fills(60_000), overflow(sdk)],
    hooks: { afterInvocation: (_, stage) => stage.note(...asked) },
    drive: twice,
  }
})

test('the same thresholds are taken and refused', () => {
  for (const sdk of [strands, belay]) {
    const make = (proactiveCompression) =>
      new sdk.NullConversationManager({ proactiveCompression })._compressionThreshold
    assert.deepEqual([true, false, undefined, { compressionThreshold: 1 }].map(make), [0.7, undefined, undefined, 1])
    for (const compressionThreshold of [0, 1.1, 70]) {
      assert.throws(() => make({ compressionThreshold }), /compressionThreshold/)
    }
  }
})
