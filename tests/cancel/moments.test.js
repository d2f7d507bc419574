import assert from 'node:assert/strict'
import { getEventListeners, once } from 'node:events'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { blockStart, boom, calls, messageStart, says, textDelta } from '../../test-support/agents/script.js'
import {
  cancels,
  first,
  leaves,
  nth,
  play,
  progress,
  quickRetry,
  sets,
  settle,
} from '../../test-support/agents/stage.js'
import { strands } from '../../test-support/strands/compare.js'
import { same } from '../../test-support/strands/scenarios.js'

const cancel = (stage) => stage.agent.cancel()
const half = [messageStart, blockStart, textDelta('half')]
const toolTurn = { replies: [calls('c')], tools: { c: progress } }

const cancelled = [
  'beforeInvocation',
  'messageAdded',
  'modelStreamUpdate',
  'contentBlock',
  'modelMessage',
  'afterModelCall',
  'beforeTools',
  'toolStreamUpdate',
  'afterToolCall',
  'toolResult',
  'afterTools',
]
for (const kind of cancelled) {
  same(`cancel in a ${kind} hook`, 'cancelled', { ...toolTurn, hooks: { [kind]: first(cancels) } })
  same(`cancel by the consumer at ${kind}`, 'cancelled', { ...toolTurn, consumer: { [kind]: first(cancels) } })
}

for (const kind of ['modelMessage', 'afterModelCall', 'afterInvocation', 'agentResult']) {
  same(`cancel at ${kind} comes too late for a whole answer`, 'endTurn', { hooks: { [kind]: cancels } })
}

same('cancel between the two messages of a tool turn', 'cancelled', {
  ...toolTurn,
  hooks: { messageAdded: nth(2, cancels) },
})

same('cancel drops partial text', 'cancelled', { replies: [[...half, cancel, textDelta('more')]] })
same('cancel, then the model throws', 'cancelled', { replies: [[...half, cancel, boom()]] })
same('cancel, then the stream ends early', 'cancelled', { replies: [[...half, cancel]] })

same('the signal reaches a waiting model', 'cancelled', {
  replies: [
    [
      ...half,
      async (stage) => {
        const { cancelSignal } = stage.request.options
        setImmediate(cancel, stage)
        await once(cancelSignal, 'abort')
        cancelSignal.throwIfAborted()
      },
    ],
  ],
})

same('cancel cuts a backoff short', 'cancelled', (sdk) => ({
  config: { retryStrategy: quickRetry(sdk, {}, 3_600_000) },
  replies: [[(stage) => void setImmediate(cancel, stage), boom(sdk.ModelThrottledError)]],
}))

same('cancel signals a running tool, waits for it and keeps its result', 'cancelled', {
  replies: [calls('c')],
  tools: {
    async c(stage, _input, { cancelSignal }) {
      setImmediate(cancel, stage)
      await once(cancelSignal, 'abort')
      await settle()
      return cancelSignal.reason.name
    },
  },
})

same('cancel stops the sequential executor between tools', 'cancelled', {
  config: { toolExecutor: 'sequential' },
  replies: [calls('c', 'a', 'b')],
  tools: { c: cancel },
})

const cancelsAnd = (fields) => (event, stage) => {
  cancel(stage)
  sets(fields)(event)
}
same('cancel beats a tool retry', 'cancelled', { ...toolTurn, hooks: { afterToolCall: cancelsAnd({ retry: true }) } })
same('cancel beats a model retry', 'cancelled', { hooks: { afterModelCall: cancelsAnd({ retry: true }) } })
same('cancel beats a limit', 'cancelled', {
  ...toolTurn,
  options: { limits: { turns: 1 } },
  hooks: { afterTools: cancels },
})
same('endTurn beats cancel', 'endTurn', { ...toolTurn, hooks: { afterTools: cancelsAnd({ endTurn: true }) } })
same('cancel after a final model error does not hide it', 'ModelError', {
  replies: [[boom()]],
  hooks: { afterModelCall: cancels },
})

same('a signal that is already aborted adds nothing', 'cancelled', { options: { cancelSignal: AbortSignal.abort() } })

same("the caller's signal cancels, and is let go of afterwards", 'endTurn cancelled', () => {
  const controller = new AbortController()
  return {
    replies: [says('ok'), calls('c')],
    tools: { c: (_stage, _input, context) => [controller.abort(), context.cancelSignal.aborted] },
    async drive(stage) {
      await stage.run('hi', { cancelSignal: controller.signal })
      assert.equal(getEventListeners(controller.signal, 'abort').length, 0)
      await stage.run('again', { cancelSignal: controller.signal })
    },
  }
})

same('each invocation has a fresh signal, and cancel when idle does nothing', 'cancelled endTurn', {
  hooks: {
    modelStreamUpdate: first(cancels),
    afterInvocation: ({ agent }, stage) => stage.note(agent.cancelSignal.aborted),
  },
  async drive(stage) {
    await stage.run('hi')
    cancel(stage)
    stage.note(stage.agent.cancelSignal.aborted)
    await stage.run('again')
    stage.note(stage.request.options.cancelSignal.aborted)
  },
})

const thenAgain = async (stage) => {
  await stage.run('hi')
  await stage.run('again')
}
for (const kind of [
  'messageAdded',
  'beforeModelCall',
  'modelStreamUpdate',
  'contentBlock',
  'modelMessage',
  'afterModelCall',
  'beforeTools',
  'afterInvocation',
  'agentResult',
]) {
  same(`leaving the stream at ${kind} runs afterInvocation once and frees the agent`, 'left endTurn', {
    ...toolTurn,
    consumer: { [kind]: first(leaves) },
    drive: thenAgain,
  })
}
same('leaving the stream at beforeInvocation frees the agent', 'left endTurn', {
  consumer: { beforeInvocation: first(leaves) },
  drive: thenAgain,
})

const cancelsAndLeaves = first((event, stage) => cancels(event, stage) ?? leaves())
for (const kind of [
  'messageAdded',
  'beforeModelCall',
  'modelStreamUpdate',
  'contentBlock',
  'modelMessage',
  'afterModelCall',
]) {
  test(`cancel and then leaving at ${kind} closes the turn, and the run is not unfinished`, async () => {
    const scenario = {
      consumer: { [kind]: cancelsAndLeaves },
      async drive(stage) {
        await stage.run('hi')
        assert.ok(!stage.agent.unfinished)
        // Strands yields from a `finally`, so it is free only when its stream is pulled on.
        stage.agent._isInvoking &&= false
      },
    }
    const [ours, theirs] = [await play(belay, scenario), await play(strands, scenario)]
    assert.deepEqual(ours.history, theirs.history)
    assert.match(ours.history[1], /Cancelled by user/)
  })
}

test('cancel and then leaving does not wait for a tool, and still closes the turn', async () => {
  const { history, hooked } = await play(belay, {
    replies: [calls('hangs', 'a')],
    tools: { hangs: () => new Promise(() => {}) },
    consumer: { toolResult: cancelsAndLeaves },
  })
  assert.match(history.slice(2).join(), /outcome is unknown.*from a.*Cancelled by user/)
  assert.equal(hooked.at(-1), 'afterInvocation')
})
