// Seeded random scenarios.

import { seeded, spread } from '../random.js'
import { boom, messageStart, reply, says, text, toolUse } from './script.js'
import { answers, cancels, handlerOf, nth, progress, quickRetry, sets, settle, throws } from './stage.js'

const WRITES = [
  ['beforeInvocation', sets({ cancel: true })],
  ['beforeModelCall', sets({ cancel: 'no model' })],
  ['afterModelCall', sets({ retry: true })],
  ['beforeTools', sets({ cancel: true })],
  ['beforeToolCall', sets({ cancel: 'no tool' })],
  ['beforeToolCall', (event) => sets({ toolUse: { ...event.toolUse, name: 'b' } })(event)],
  ['afterToolCall', sets({ retry: true })],
  ['afterTools', sets({ endTurn: true })],
  ['afterInvocation', sets({ resume: 'go on' })],
]
const OUTSIDE_TOOLS = ['modelStreamUpdate', 'contentBlock', 'modelMessage', 'afterModelCall', 'beforeTools']
const INSIDE_TOOLS = ['beforeToolCall', 'toolStreamUpdate', 'afterToolCall', 'toolResult']

/** Two invocations over random replies, with random hook writes, hook errors, cancels and limits. With `pauses`, tools and a guard ask too. */
export const mix =
  (seed, { pauses = false } = {}) =>
  (sdk) => {
    const { below, pick, some } = seeded(spread(seed))
    const toolExecutor = pick(['concurrent', 'sequential'])
    let ids = 0
    const call = () =>
      toolUse(pick(['a', 'slow', 'streams', 'fails', 'missing', ...(pauses ? ['asks', 'guarded'] : [])]), `id${++ids}`)
    const usesTools = () => reply('toolUse', ...some(1, () => text('first')), call(), ...some(2, call))
    const replies = some(7, () =>
      pick([
        usesTools,
        usesTools,
        usesTools,
        usesTools,
        () => says('one', 'two'),
        () => [messageStart, ...text('half'), boom(sdk.ModelThrottledError)],
        () => pick([[boom()], reply('maxTokens', text('long'))]),
      ])(),
    )

    // Which of several concurrent calls a cancel catches is a race.
    // At beforeToolCall, see tests/agent/differences.slow.test.js.
    const cancelPoints = [
      ...OUTSIDE_TOOLS,
      'messageAdded',
      'afterTools',
      ...(toolExecutor === 'sequential' ? INSIDE_TOOLS.filter((kind) => kind !== 'beforeToolCall') : []),
    ]
    // Never both: after a hook's error, Strands carries on with a cancel.
    // And not in a turn that pauses, where Belay differs on purpose: see tests/interventions/interrupts.slow.test.js.
    let mayPause = false
    const unlessPausing = (act) => (event, stage) => (mayPause ? undefined : act(event, stage))
    const stop = pick([
      () => [pick(cancelPoints), unlessPausing(cancels)],
      () => [pick(['beforeModelCall', ...OUTSIDE_TOOLS]), unlessPausing(throws(boom(RangeError)))],
    ])
    const acts = some(4, () => (below(3) === 0 ? stop() : pick(WRITES)))
    const hooks = {}
    for (const [kind, act] of acts) {
      const n = 1 + below(3)
      // By id, since the nth event of concurrent calls is a race too.
      hooks[kind] = kind.endsWith('ToolCall')
        ? onceFor(`id${n}`, act)
        : nth(n, /^before(Tools|Invocation)/.test(kind) ? unlessPausing(act) : act)
    }

    const guard = ({ toolUse }) => sdk.InterventionActions[toolUse.name === 'guarded' ? 'confirm' : 'proceed']('Sure?')
    const interventions = pauses ? [handlerOf(sdk, 'guard', { beforeToolCall: guard })] : []
    const asks = (_stage, _input, { interrupt }) => interrupt({ name: 'q' })

    const limits = pick([{}, {}, { turns: 2 }, { totalTokens: 40 }])
    return {
      replies,
      hooks,
      tools: { slow: settle, streams: progress, fails: throws(boom()), ...(pauses && { asks, guarded: settle }) },
      config: { toolExecutor, interventions, retryStrategy: quickRetry(sdk, { maxAttempts: 2 }) },
      async drive(stage) {
        const asking = ({ name }) => name === 'asks' || name === 'guarded'
        stage.hook(
          'beforeModelCall',
          () => {
            mayPause = false
          },
          -1,
        )
        stage.hook(
          'beforeTools',
          ({ message }) => {
            mayPause = message.content.some(asking)
          },
          -1,
        )
        for (const [input, options] of [['hi', { limits }], ['again']]) {
          let result = await stage.run(input, options)
          while (result?.interrupts) result = await stage.run(answers(result, pick(['yes', 'no'])))
        }
      },
    }
  }

function onceFor(toolUseId, act) {
  let done = false
  return (event, stage) => {
    if (done || event.toolUse.toolUseId !== toolUseId) return
    done = true
    act(event, stage)
  }
}
