// Every place where Belay's loop departs from Strands 1.19 on purpose. Each check has to hold for Belay and to fail
// for Strands, so an entry cannot outlive its difference. "Design" is Belay's design page; "defect" numbers refer to
// section 12 of the Strands contract.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { z } from 'zod'
import { mix } from '../../test-support/agents/mixes.js'
import {
  blockStop,
  boom,
  calls,
  messageStart,
  reply,
  says,
  text,
  textDelta,
  toolUse,
} from '../../test-support/agents/script.js'
import {
  cancels,
  EVENTS,
  first,
  leaves,
  nth,
  play,
  progress,
  quickRetry,
  sets,
  settle,
  throws,
} from '../../test-support/agents/stage.js'
import { seeded, spread } from '../../test-support/random.js'
import { strands } from '../../test-support/strands/compare.js'
import { differs, kinds, only } from '../../test-support/strands/scenarios.js'

/** Providers refuse a history unless each tool use is answered in the very next message. */
function assertPaired(history) {
  const ids = (pattern, line = '') => [...line.matchAll(pattern)].map((match) => match[1])
  for (let i = 0; i <= history.length; i++) {
    assert.deepEqual(
      ids(/ (?:success|error)\((\w+)/g, history[i]),
      ids(/ use\((\w+)/g, history[i - 1]),
      history.join('\n'),
    )
  }
}

describe('design, "What the page sees"', () => {
  differs(
    'a retry is announced between the failed attempt and the next',
    (sdk) => ({
      config: { retryStrategy: quickRetry(sdk) },
      replies: [[messageStart, ...text('half'), boom(sdk.ModelThrottledError)]],
    }),
    ({ streamed }) => {
      const at = kinds(streamed).indexOf('modelRetry')
      assert.deepEqual(kinds(streamed.slice(at - 1, at + 2)), ['afterModelCall', 'modelRetry', 'beforeModelCall'])
      assert.equal(streamed[at], 'modelRetry #1 1ms ModelThrottledError(boom) discard=true')
    },
  )

  differs(
    "a hook's retry is announced too",
    { hooks: { afterModelCall: first(sets({ retry: true })) } },
    ({ streamed }) => {
      assert.deepEqual(only('modelRetry', streamed), ['modelRetry #1 0ms discard=true'])
    },
  )

  test('the failure and the retry are hooked and streamed before the wait', { timeout: 60_000 }, async () => {
    const { notes, outcomes, requests } = await play(belay, {
      config: { retryStrategy: quickRetry(belay, {}, 3_600_000) },
      replies: [[boom(belay.ModelThrottledError)]],
      hooks: { modelRetry: (event, stage) => stage.note(event.delayMs) },
      consumer: { modelRetry: cancels },
    })
    assert.deepEqual([notes, kinds(outcomes), requests.length], [[3_600_000], ['cancelled'], 1])
  })
})

describe('design, "Failures"', () => {
  differs(
    'a stream with no stop event is a cut connection, and is retried',
    (sdk) => ({
      config: { retryStrategy: quickRetry(sdk) },
      replies: [[messageStart, ...text('half')]],
    }),
    ({ streamed, history }) => {
      assert.deepEqual(only('modelRetry', streamed), ['modelRetry #1 1ms ModelNetworkError discard=true'])
      assert.deepEqual(history, ['user: "hi"', 'assistant: "done"'])
    },
  )

  differs(
    'a stop for tools with no tool call is a ModelError, with no tool events',
    { replies: [reply('toolUse', text('a'))] },
    ({ streamed, history, outcomes }) => {
      assert.deepEqual(kinds(streamed.slice(-2)), ['afterModelCall', 'afterInvocation'])
      assert.deepEqual([outcomes, history], [['ModelError'], ['user: "hi"']])
    },
  )
})

describe('design, "Retrying"', () => {
  differs(
    'a cancel during afterInvocation stops the pass that it resumes',
    {
      hooks: {
        afterInvocation: first((event) => {
          event.resume = 'go on'
          event.agent.cancel()
        }),
      },
    },
    ({ outcomes, requests }) => assert.deepEqual([kinds(outcomes), requests.length], [['cancelled'], 1]),
  )

  for (const by of ['hooks', 'consumer']) {
    differs(
      `no request follows a cancel at beforeModelCall, from the ${by}`,
      { [by]: { beforeModelCall: cancels } },
      ({ requests, streamed, history }) => {
        assert.deepEqual(requests, [])
        assert.deepEqual(only('afterModelCall', streamed), ['afterModelCall #1 CancelledError'])
        assert.deepEqual(history, ['user: "hi"', 'assistant: "Cancelled by user"'])
      },
    )
  }

  differs(
    'cancel does not wait for a model that ignores it',
    {
      replies: [[...says('whole'), (stage) => stage.agent.cancel(), settle]],
    },
    ({ outcomes }) => assert.deepEqual(outcomes, ['cancelled assistant: "Cancelled by user"']),
  )

  differs(
    'a network failure in a custom model is retried',
    (sdk) => ({
      config: { retryStrategy: quickRetry(sdk) },
      replies: [[new TypeError('Failed to fetch')]],
    }),
    ({ history }) => assert.deepEqual(history, ['user: "hi"', 'assistant: "done"']),
  )

  differs(
    'the last error tells of the earlier ones',
    (sdk) => ({
      config: { retryStrategy: quickRetry(sdk, { maxAttempts: 2 }) },
      replies: [[boom(sdk.ModelThrottledError, ' 1')], [boom(sdk.ModelThrottledError, ' 2')]],
      async drive(stage) {
        const { retryHistory } = await stage.run('hi')
        stage.note(
          retryHistory?.reason,
          retryHistory?.errors.map((error) => error.message),
        )
      },
    }),
    ({ notes }) => assert.deepEqual(notes, ['maxRetriesExceeded', ['boom 1', 'boom 2']]),
  )
})

describe('design, "Deliberate differences from Strands"', () => {
  differs(
    'tool input that is not JSON goes back to the model, and its siblings run',
    {
      replies: [reply('toolUse', toolUse('a', 'a1', '{"n":'), toolUse('b', 'b2'))],
    },
    ({ outcomes, toolRuns, history }) => {
      assert.deepEqual(outcomes, ['endTurn assistant: "done"'])
      assert.deepEqual(toolRuns, ['b(b2 b {"n":1})'])
      assert.match(history[2], /^user: error\(a1 .*JSON.* success\(b2/)
      assertPaired(history)
    },
  )

  differs(
    "a tool's spec is its schema's input form",
    (sdk) => ({
      config: {
        tools: [
          sdk.tool({
            name: 'c',
            description: 'c',
            inputSchema: z.object({ n: z.number(), unit: z.string().default('m') }),
            callback() {},
          }),
        ],
      },
      hooks: { afterModelCall: (_, stage) => stage.note(stage.request.options.toolSpecs.at(-1).inputSchema.required) },
    }),
    ({ notes }) => assert.deepEqual(notes, [['n']]),
  )

  differs(
    'tool input that maxTokens cut is streamed as empty, and never runs',
    {
      replies: [reply('maxTokens', toolUse('a', 'a1', '{"n'))],
    },
    ({ streamed, outcomes, toolRuns, history }) => {
      assert.deepEqual(only('contentBlock', streamed), ['contentBlock use(a1 a {})'])
      assert.deepEqual([outcomes, toolRuns, history], [['MaxTokensError'], [], ['user: "hi"']])
    },
  )

  differs('a bad limit is refused before any event', { options: { limits: { turns: 0 } } }, ({ hooked, outcomes }) => {
    assert.deepEqual([hooked, outcomes], [[], ['TypeError']])
  })

  differs(
    'a hook on a base class, which would guard nothing, is refused',
    {
      drive: ({ agent, sdk, record }) =>
        Promise.resolve()
          .then(() => agent.addHook(sdk.HookableEvent, () => {}))
          .catch((error) => record.notes.push(error.name)),
    },
    ({ notes }) => assert.deepEqual(notes, ['TypeError']),
  )

  test('the printer is off unless asked for', async (t) => {
    const printed = async (sdk, printer) => {
      const sinks = [t.mock.method(process.stdout, 'write', () => true), t.mock.method(console, 'log', () => {})]
      await play(sdk, { config: { printer }, replies: [says('spoken')] }).finally(() => t.mock.restoreAll())
      return sinks.some(({ mock }) => mock.calls.some((call) => String(call.arguments[0]).includes('spoken')))
    }
    assert.deepEqual([await printed(strands), await printed(belay), await printed(belay, true)], [true, false, true])
  })
})

describe('contract, section 3: replies carry their usage', () => {
  differs(
    'a message that streamAggregated builds itself carries the usage, which limits count',
    {
      replies: [calls('a')],
      drive(stage) {
        const inherited = stage.model.streamAggregated.bind(stage.model)
        stage.model.streamAggregated = async function* (messages, options) {
          const result = yield* inherited(messages, options)
          return { ...result, message: new stage.sdk.Message({ role: 'assistant', content: result.message.content }) }
        }
        return stage.run('hi', { limits: { totalTokens: 15 } })
      },
    },
    ({ outcomes, streamed }) => {
      assert.deepEqual(kinds(outcomes), ['limitTotalTokens'])
      assert.match(only('messageAdded', streamed)[1], /"totalTokens":15/)
    },
  )
})

describe('contract, section 5: hooks run before each event is yielded', () => {
  differs(
    'the reply to a denied invocation reaches messageAdded hooks',
    { hooks: { beforeInvocation: sets({ cancel: 'no' }) } },
    ({ hooked }) => {
      assert.deepEqual(hooked, ['beforeInvocation', 'messageAdded assistant: "no"', 'afterInvocation'])
    },
  )
})

describe('defect 2: text that is lost, and replies that need a role', () => {
  const [, ...withoutStart] = says('a')
  const assembled = {
    'a reply needs no start event': [withoutStart, '"a"'],
    'text before a tool call is kept, though its block was not stopped': [
      reply('endTurn', [textDelta('a')], toolUse('b', 'b1')),
      '"a" use(b1 b {"n":1})',
    ],
    'blocks with no start do not repeat earlier text': [
      reply('endTurn', [textDelta('a'), blockStop, textDelta('b'), blockStop]),
      '"a" "b"',
    ],
  }
  for (const [title, [stream, content]] of Object.entries(assembled)) {
    differs(title, { replies: [stream] }, ({ history }) => assert.equal(history[1], `assistant: ${content}`))
  }
})

describe('defects 1, 3 and 4: leaving the stream, or a hook that throws', () => {
  const stops = {
    'leaving the stream': (kind, when) => ({ consumer: { [kind]: when(leaves) } }),
    'a hook that throws': (kind, when) => ({ hooks: { [kind]: when(throws(boom())) } }),
  }
  for (const [how, stopAt] of Object.entries(stops)) {
    for (const kind of ['beforeToolCall', 'toolStreamUpdate', 'afterToolCall', 'toolResult']) {
      differs(
        `${how} at ${kind} starts nothing more`,
        {
          ...stopAt(kind, first),
          config: { toolExecutor: 'sequential' },
          replies: [calls('c', 'a'), calls('b')],
          tools: { c: progress },
        },
        ({ requests, toolRuns, hooked, history, outcomes }) => {
          assert.equal(requests.length, 1)
          assert.deepEqual(toolRuns, kind === 'beforeToolCall' ? [] : ['c(c1 c {"n":1})'])
          assert.deepEqual(outcomes, [how === 'leaving the stream' ? 'left' : 'Error(boom)'])
          assert.equal(hooked.indexOf('afterInvocation'), hooked.length - 1)
          assertPaired(history)
        },
      )
    }

    differs(
      `${how} between a tool use and its result leaves both in the history`,
      {
        ...stopAt('messageAdded', (act) => nth(2, act)),
        replies: [calls('a')],
      },
      ({ history }) =>
        assert.deepEqual(history.slice(1), ['assistant: use(a1 a {"n":1})', 'user: success(a1 "from a")']),
    )

    test(`${how} signals a running sibling, and does not wait for it`, { timeout: 60_000 }, async () => {
      const { notes, requests } = await play(belay, {
        ...stopAt('toolResult', first),
        replies: [calls('hangs', 'a')],
        tools: {
          hangs: (stage, _input, { cancelSignal }) =>
            new Promise(() => cancelSignal.addEventListener('abort', () => stage.note('aborted'))),
        },
      })
      assert.deepEqual([notes, requests.length], [['aborted'], 1])
    })

    differs(
      `${how} in mid-reply aborts the model's request`,
      {
        ...stopAt('contentBlock', first),
        async drive(stage) {
          await stage.run('hi')
          stage.note(stage.request.options.cancelSignal.aborted)
        },
      },
      ({ notes }) => assert.deepEqual(notes, [true]),
    )
  }

  test('wherever a random run is stopped, nothing more starts, the history is whole and the agent works', async () => {
    let stopped = 0
    for (let seed = 1; seed <= 400; seed++) {
      const { pick, below } = seeded(spread(-seed))
      const started = ({ record }) => [record.requests.length, record.toolRuns.length]
      const [how, kind, n] = [pick(['hooks', 'consumer']), pick(EVENTS), 1 + below(2)]
      let atStop
      const stop = nth(n, (_, stage) => {
        atStop ??= started(stage)
        return how === 'hooks' ? throws(boom())() : leaves()
      })
      const scenario = mix(seed)(belay)
      await play(belay, {
        ...scenario,
        [how]: { ...scenario[how], [kind]: stop },
        async drive(stage) {
          await stage.run('hi')
          await settle()
          if (atStop) {
            stopped++
            assert.deepEqual(started(stage), atStop, `seed ${seed}: stopped at ${kind}`)
          }
          assertPaired(stage.history)
          await stage.run('again')
          assertPaired(stage.history)
          assert.doesNotMatch(stage.record.outcomes[1], /Concurrent/)
        },
      })
    }
    assert.ok(stopped > 100)
  })
})

describe('design, the promise: no tool runs twice, and no half answer passes for a whole one', () => {
  for (const who of ['hooks', 'consumer']) {
    differs(
      `a tool does not start after a cancel from the ${who} at beforeToolCall`,
      { replies: [calls('a')], [who]: { beforeToolCall: first(cancels) } },
      ({ streamed }) => {
        assert.deepEqual(only('toolResult', streamed), ['toolResult error(a1 "Tool execution cancelled")'])
      },
    )
  }
})
