import assert from 'node:assert/strict'
import { test } from 'node:test'
import 'belay-agents/experimental'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { boom, calls, reply, says, scriptedModel, toolUse } from '../../test-support/agents/script.js'
import { answers, cancels, first } from '../../test-support/agents/stage.js'
import { agree } from '../../test-support/strands/compare.js'
import { same } from '../../test-support/strands/scenarios.js'

const resuming = ({ checkpoint }) => ({ checkpointResume: { checkpoint: checkpoint.toJSON() } })

async function toTheEnd(stage) {
  let result = await stage.run('hi')
  while (result.checkpoint || result.interrupts) {
    stage.note(result.checkpoint?.toJSON(), Object.keys(result.toJSON()))
    result = await stage.run(result.checkpoint ? resuming(result) : answers(result))
  }
}

const checkpointing = { config: { checkpointing: true }, drive: toTheEnd }

same('checkpointing stops before and after each tool turn', 'checkpoint checkpoint checkpoint checkpoint endTurn', {
  ...checkpointing,
  replies: [calls('a'), calls('a'), calls('b'), calls('b'), says('x')],
})

same('an interrupt comes before a checkpoint', 'checkpoint interrupt checkpoint endTurn', {
  ...checkpointing,
  replies: [calls('a'), calls('a')],
  tools: { a: (_stage, _input, context) => context.interrupt({ name: 'sure' }) },
})

same('a cancel comes before a checkpoint', 'checkpoint cancelled', {
  ...checkpointing,
  replies: [calls('a'), calls('a')],
  hooks: { afterTools: first(cancels) },
})

const history = () =>
  [0, 1, 2, 3, 4].flatMap((n) => [
    { role: 'user', content: [{ text: `ask ${n}` }] },
    { role: 'assistant', content: [{ toolUse: { name: n % 2 ? 'a' : 'b', toolUseId: `t${n}`, input: {} } }] },
    {
      role: 'user',
      content: [{ toolResult: { toolUseId: `t${n}`, status: 'success', content: [{ text: `r${n}` }] } }],
    },
    { role: 'assistant', content: [{ text: `answer ${n}` }] },
  ])

/** Block by block, since Belay joins no neighbours, and with each SDK's own wording left out. */
function outline(messages) {
  const brief = ({ text, toolUse, toolResult }) =>
    text?.replace(/\[[^\]]*\]|\s/g, '') ?? toolUse?.toolUseId ?? `(${toolResult.content.map(brief)})`
  return messages.flatMap(({ role, content }) => content.map((block) => `${role} ${brief(block)}`))
}

function compare(title, managerOf, repliesOf = () => [], messages = history) {
  test(title, async () => {
    const { last } = await agree(async (sdk) => {
      const writer = scriptedModel(sdk, [says('the gist')], { requested() {} })
      const tools = [toolOf(sdk, 'a', () => 'x'.repeat(9000) + 'y'.repeat(9000))]
      const contextManager = managerOf(sdk.Offload, writer)
      const agent = agentOf(sdk, repliesOf(sdk), { messages: messages(), tools, contextManager })
      const events = []
      for await (const { type } of agent.stream('hi')) if (type !== 'modelRetryEvent') events.push(type)
      const requests = agent.model.requests.map(outline)
      const kept = outline(agent.messages.map((message) => message.toJSON()))
      return { events, requests, kept, last: requests.at(-1), tools: agent.tools.map(({ name }) => name) }
    })
    const whole = outline(history()).join()
    assert.ok(
      !last.join().startsWith(whole) && !last.join().includes(`${'x'.repeat(9000)}y`),
      'something was taken out',
    )
  })
}

for (const method of ['drop', 'truncate', 'summarize']) {
  for (const target of ['*', 'toolResults', ['tool::b'], ['!tool::b']]) {
    compare(`${method} takes the same messages of ${target}`, (Offload, model) => {
      const strategy = method === 'summarize' ? Offload.summarize(target, { model }) : Offload[method](target)
      return { strategies: [strategy.when({ utilization: 0, preserveRecent: target === '*' ? 2 : 1 })] }
    })
  }
}

for (const target of ['userText', 'assistantText', 'toolResults']) {
  compare(`drop takes the same blocks of ${target}`, (Offload) => ({
    strategies: [Offload.drop(target).when({ preserveRecent: 0.4 })],
  }))
}

const fetching = () => [calls('a')]
const empty = () => []
compare('auto leaves the same preview', () => 'auto', fetching, empty)
compare(
  'a preset leaves the same preview',
  () => ({ strategies: ['largeToolOffloading'], stash: false }),
  fetching,
  empty,
)
for (const preview of ['head', 'tail']) {
  const strategyOf = (Offload) => Offload.truncate('toolResults', { preview, previewTokens: 9 }).when({ threshold: 99 })
  compare(
    `a preview of the ${preview} is the same`,
    (Offload) => ({ strategies: [strategyOf(Offload)] }),
    fetching,
    empty,
  )
}
compare(
  'a long result is summarized',
  (Offload, model) => ({ strategies: [Offload.summarize('toolResults', { model }).when({ threshold: 100 })] }),
  fetching,
  empty,
)
compare(
  'an overflow that no strategy mends costs the oldest fifth',
  () => ({ strategies: [] }),
  (sdk) => [[boom(sdk.ContextWindowOverflowError)]],
)

test('the model fetches an original by the same reference', async () => {
  const text = await agree(async (sdk) => {
    const replies = [calls('a'), reply('toolUse', toolUse('retrieve_context', 'r', '{"reference":"a1_0"}'))]
    const agent = agentOf(sdk, replies, { contextManager: 'auto', tools: [toolOf(sdk, 'a', () => 'x'.repeat(9000))] })
    await agent.invoke('hi')
    return agent.model.requests.at(-1).at(-1).content[0].toolResult.content[0].text
  })
  assert.equal(text.length, 9000)
})

for (const [name, input] of [
  ['truncate_context', { keepRecent: 5 }],
  ['pin_context', { select: [1, 4], action: 'pin' }],
]) {
  test(`the agentic mode's ${name} does the same`, async () => {
    await agree(async (sdk) => {
      const replies = [reply('toolUse', toolUse(name, 'c', JSON.stringify(input)))]
      const agent = agentOf(sdk, replies, { contextManager: 'agentic', messages: history() })
      await agent.invoke('hi')
      const earlier = agent.messages.slice(0, -3)
      return {
        tools: agent.tools.map((tool) => tool.name).sort(),
        kept: outline(earlier.map((message) => message.toJSON())),
        pinned: earlier.map(({ metadata }) => !!metadata?.custom?.pinned),
      }
    })
  })
}
