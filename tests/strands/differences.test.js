// Every place where Belay's loop departs from Strands 1.19 on purpose. Each check has to hold for Belay and to fail
// for Strands, so an entry cannot outlive its difference. "Design" is Belay's design page; "defect" numbers refer to
// section 12 of the Strands contract.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { z } from 'zod'
import { belay, strands } from './compare.js'
import { mix, randomness } from './mixes.js'
import { boom, calls, messageStart, reply, says, text, toolUse } from './script.js'
import { cancels, EVENTS, first, leaves, nth, play, progress, quickRetry, sets, settle, throws } from './stage.js'

function differs(title, scenario, check) {
  test(title, { timeout: 60_000 }, async () => {
    check(await play(belay, scenario))
    const record = await play(strands, scenario)
    assert.throws(() => check(record), assert.AssertionError, 'Strands now does the same')
  })
}

const kinds = (lines) => lines.map((line) => line.split(' ')[0])
const only = (kind, lines) => lines.filter((line) => line.startsWith(`${kind} `))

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

describe('design, "Retrying"', () => {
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

  test('the printer is off unless asked for', async (t) => {
    const printed = async (sdk, printer) => {
      const sinks = [t.mock.method(process.stdout, 'write', () => true), t.mock.method(console, 'log', () => {})]
      await play(sdk, { config: { printer }, replies: [says('spoken')] }).finally(() => t.mock.restoreAll())
      return sinks.some(({ mock }) => mock.calls.some((call) => String(call.arguments[0]).includes('spoken')))
    }
    assert.deepEqual([await printed(strands), await printed(belay), await printed(belay, true)], [true, false, true])
  })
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
      const { pick, below } = randomness(-seed)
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
