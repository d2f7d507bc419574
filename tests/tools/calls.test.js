import { z } from 'zod'
import { boom, calls, reply, toolUse } from '../../test-support/agents/script.js'
import { progress, settle, throws } from '../../test-support/agents/stage.js'
import { same } from '../../test-support/strands/scenarios.js'

const exactOrder = { exactOrder: true }

same(
  'concurrent calls start in call order, report in completion order, and are stored in call order',
  'endTurn',
  {
    replies: [calls('c', 'c', 'c')],
    tools: { c: (stage, _input, { toolUse }) => stage.gate(toolUse.toolUseId).opened },
    hooks: {
      beforeToolCall: ({ toolUse }, stage) => toolUse.toolUseId === 'c3' && stage.gate('c3').open('first'),
      toolResult: ({ result }, stage) => stage.gate({ c3: 'c1', c1: 'c2' }[result.toolUseId]).open('later'),
    },
  },
  exactOrder,
)

same(
  'concurrent generators take turns',
  'endTurn',
  {
    replies: [calls('ping', 'pong')],
    tools: {
      async *ping(stage) {
        await settle()
        yield 'ping 1'
        await stage.gate('pong 1').opened
        yield 'ping 2'
        return 'ping'
      },
      async *pong(stage) {
        await stage.gate('ping 1').opened
        yield 'pong 1'
        await stage.gate('ping1').opened
        return 'pong'
      },
    },
    hooks: {
      toolStreamUpdate: ({ event }, stage) => stage.gate(event.data).open(),
      toolResult: ({ result }, stage) => stage.gate(result.toolUseId).open(),
    },
  },
  exactOrder,
)

const sequential = {
  'by name': () => 'sequential',
  'as an instance': (sdk) => new sdk.SequentialToolExecutor(),
}
for (const [how, executor] of Object.entries(sequential)) {
  same(
    `the sequential executor, given ${how}, finishes one call before the next`,
    'endTurn',
    (sdk) => ({
      config: { toolExecutor: executor(sdk) },
      replies: [calls('slow', 'c', 'a')],
      tools: { slow: settle, c: progress },
    }),
    exactOrder,
  )
}

same(
  'the executor can be changed between turns',
  'endTurn',
  {
    replies: [calls('slow', 'a')],
    tools: { slow: settle },
    hooks: {
      beforeModelCall: ({ agent }) => {
        agent.toolExecutor = 'sequential'
      },
    },
  },
  exactOrder,
)

const subclass = (sdk, name, stream) =>
  Object.assign(new (class extends sdk.Tool {})(), {
    name,
    description: name,
    toolSpec: { name, description: name },
    stream,
  })

for (const toolExecutor of ['concurrent', 'sequential']) {
  same(`${toolExecutor}: unknown and failing tools give error results, and the loop goes on`, 'endTurn', {
    config: { toolExecutor },
    replies: [calls('missing', 'A', 'fails', 'failsLate', 'a')],
    tools: {
      fails: throws(boom()),
      async *failsLate(_stage, _input, { toolUse }) {
        yield toolUse.toolUseId
        throw boom()
      },
    },
  })

  same(`${toolExecutor}: a Tool subclass may stream, throw, return nothing or use a wrong id`, 'endTurn', (sdk) => ({
    replies: [calls('streams', 'fails', 'silent')],
    config: {
      toolExecutor,
      tools: [
        subclass(sdk, 'streams', async function* ({ toolUse }) {
          yield new sdk.ToolStreamEvent({ data: toolUse.toolUseId })
          return new sdk.ToolResultBlock({ toolUseId: 'wrong', status: 'success', content: [new sdk.TextBlock('ok')] })
        }),
        subclass(sdk, 'fails', throws(boom())),
        subclass(sdk, 'silent', async function* () {}),
      ],
    },
  }))
}

same('a tool gets its call, the agent and the signal', 'endTurn', {
  replies: [calls('c')],
  tools: {
    c: (stage, _input, { toolUse, agent, cancelSignal }) => [
      toolUse.name,
      agent === stage.agent,
      cancelSignal === agent.cancelSignal,
    ],
  },
})

same('Zod input is parsed before the callback, and tool lists may nest', 'endTurn', (sdk) => ({
  replies: [reply('toolUse', toolUse('typed', 't1', '{"n":1}'))],
  config: {
    tools: [
      [
        [
          sdk.tool({
            name: 'typed',
            description: 'Typed',
            inputSchema: z.object({ n: z.number() }),
            callback: ({ n }) => n + 1,
          }),
        ],
      ],
    ],
  },
  // The specs differ on purpose, and so would a token estimate made from them.
  drive(stage) {
    stage.model.countTokens = async () => 1
    return stage.run('hi')
  },
}))

same('a tool that an earlier call registers is found by a later one', 'endTurn', {
  config: { toolExecutor: 'sequential' },
  replies: [calls('install', 'fresh')],
  tools: { install: (stage) => stage.agent.toolRegistry.add(stage.tool('fresh', () => 'from fresh')) },
})
