// Plugins and middleware, against Strands.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { boom, calls, says } from '../../test-support/agents/script.js'
import { answering, handlerOf, play, progress, quickRetry, throws } from '../../test-support/agents/stage.js'
import { differs, kinds, only, same } from '../../test-support/strands/scenarios.js'

/** A scenario whose agent has the middleware that `add(agent, sdk, stage)` adds. */
const using = (add, scenario) => (sdk) => ({
  ...(typeof scenario === 'function' ? scenario(sdk) : scenario),
  drive(stage) {
    add(stage.agent, sdk, stage)
    return answering('yes')(stage)
  },
})

describe('plugins', () => {
  same('are awaited in order and once, then observers, then InitializedEvent', 'endTurn endTurn', (sdk) => {
    const log = []
    const plugin = (name, tools) => ({
      name,
      getTools: () => tools,
      async initAgent(agent) {
        agent.addHook(sdk.InitializedEvent, () => log.push(`${name} initialized`))
        await new Promise(setImmediate)
        log.push(name)
      },
    })
    const extra = sdk.tool({ name: 'extra', description: 'Extra.', callback: () => 1 })
    const watcher = handlerOf(sdk, 'watcher', { observeAgent: () => log.push('observed') })
    return {
      config: { plugins: [plugin('one', [extra]), plugin('two', [])], interventions: [watcher] },
      async drive(stage) {
        await stage.run('hi')
        await stage.run('again')
        stage.note(log)
      },
    }
  })

  same('a repeated name fails the first invocation', 'Error', {
    config: { plugins: [1, 2].map(() => ({ name: 'twin', initAgent() {} })) },
  })

  test('after a plugin fails, the next invocation goes on from that plugin', async () => {
    const log = []
    const tools = [belay.tool({ name: 'extra', description: 'Extra.', callback: () => 1 })]
    const plugins = [
      { name: 'steady', initAgent: () => log.push('steady') },
      { name: 'flaky', getTools: () => tools, initAgent: () => log.push('flaky') === 2 && Promise.reject(boom()) },
    ]
    const drive = (stage) => stage.run('hi').then(() => stage.run('hi'))
    const { outcomes, requests } = await play(belay, { config: { plugins }, drive })
    assert.deepEqual(
      [kinds(outcomes), log],
      [
        ['Error(boom)', 'endTurn'],
        ['steady', 'flaky', 'flaky'],
      ],
    )
    assert.equal(requests[0].tools, 'a,b,extra')
  })
})

describe('middleware', () => {
  for (const name of ['InvokeModelStage', 'ExecuteToolStage']) {
    same(
      `${name} nests as input, output, wrap, inside the hooks, once for each attempt`,
      'endTurn',
      using(
        (agent, sdk, stage) => {
          const note = (text) => stage.record.hooked.push(text)
          const passOn = (label) => (value) => note(label) && value
          for (const n of [1, 2]) {
            agent.addMiddleware(n === 1 ? sdk[name] : sdk[name].Wrap, async function* (context, next) {
              note(`wrap ${n} ${Object.keys(context).sort()}`)
              const result = yield* next(context)
              return passOn(`unwrap ${n}`)(result)
            })
            agent.addMiddleware(sdk[name].Output, passOn(`output ${n}`))
            agent.addMiddleware(sdk[name].Input, passOn(`input ${n}`))
          }
          agent.addMiddleware(sdk[name].Input, throws(boom()))()
        },
        (sdk) => ({
          config: { retryStrategy: quickRetry(sdk), systemPrompt: 'Be brief.' },
          replies: [[boom(sdk.ModelThrottledError)], calls('c')],
          tools: { c: progress },
        }),
      ),
    )
  }

  same(
    'a changed request reaches the model, and not the history',
    'endTurn',
    using((agent, sdk) =>
      agent.addMiddleware(sdk.InvokeModelStage.Input, (context) => {
        context.messages[0].content.push(new sdk.TextBlock('added'))
        return { ...context, systemPrompt: 'changed', toolSpecs: [], toolChoice: { auto: {} } }
      }),
    ),
  )

  same(
    'a wrapper can answer in place of the model',
    'endTurn',
    using((agent, sdk) =>
      // biome-ignore lint/correctness/useYield: it streams nothing.
      agent.addMiddleware(sdk.InvokeModelStage, async function* () {
        const message = new sdk.Message({ role: 'assistant', content: [new sdk.TextBlock('cached')] })
        return { result: { message, stopReason: 'endTurn' } }
      }),
    ),
  )

  same(
    'events that a wrapper drops reach no hook',
    'endTurn',
    using(
      (agent, sdk) =>
        agent.addMiddleware(sdk.InvokeModelStage, async function* (context, next) {
          const events = next(context)
          for (let step = await events.next(); ; step = await events.next()) {
            if (step.done) return step.value
            if (step.value.type === 'contentBlockEvent') yield step.value
          }
        }),
      { replies: [says('a', 'b')] },
    ),
  )

  same(
    'what model middleware throws is not wrapped',
    'RangeError',
    using((agent, sdk) => agent.addMiddleware(sdk.InvokeModelStage.Output, throws(boom(RangeError)))),
    // Belay counts the usage of a reply only once the middleware has passed it on.
    { without: [/"(input|output|total)Tokens":\d+,?/g, /(?<=cycle-1) \d+/g] },
  )

  same(
    'tool middleware changes the input, the tool and the result, and sees a tool that is missing',
    'endTurn',
    using(
      (agent, sdk) => {
        agent.addMiddleware(sdk.ExecuteToolStage.Input, (context) => ({
          ...context,
          tool: context.tool ?? agent.toolRegistry.get('b'),
          toolUse: { ...context.toolUse, input: { n: 2 } },
        }))
        agent.addMiddleware(sdk.ExecuteToolStage.Output, ({ result }) => ({
          result: new sdk.ToolResultBlock({ ...result, content: [new sdk.TextBlock('changed')] }),
        }))
      },
      { replies: [calls('a', 'missing')] },
    ),
  )

  same(
    'tool middleware can pause',
    'interrupt endTurn',
    using(
      (agent, sdk, stage) =>
        agent.addMiddleware(sdk.ExecuteToolStage, async function* (context, next) {
          if (context.toolUse.name === 'a') stage.note(context.interrupt({ name: 'q' }))
          return yield* next(context)
        }),
      { replies: [calls('a', 'b')] },
    ),
  )

  differs(
    'what tool middleware throws is an error result that afterToolCall hooks see, as any other',
    using((agent, sdk) => agent.addMiddleware(sdk.ExecuteToolStage.Input, throws(boom())), { replies: [calls('a')] }),
    ({ streamed, toolRuns, history }) => {
      assert.deepEqual([toolRuns, history[2]], [[], 'user: error(a1 "boom" Error(boom))'])
      assert.equal(only('afterToolCall', streamed).length, 1)
    },
  )

  test('a forgotten return, a wrong stage and a wrong handler are named', async () => {
    const agent = new belay.Agent()
    assert.throws(() => agent.addMiddleware(belay.BeforeModelCallEvent, () => {}), /expected a stage/)
    assert.throws(() => agent.addMiddleware(belay.InvokeModelStage), /must be a function, but got undefined/)
    await play(belay, {
      async drive(stage) {
        stage.agent.addMiddleware(belay.InvokeModelStage.Input, () => {})
        assert.match((await stage.run('hi')).message, /invokeModel must return the context, but returned undefined/)
      },
    })
  })
})
