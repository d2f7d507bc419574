import assert from 'node:assert/strict'
import { boom, calls, says } from '../../test-support/agents/script.js'
import { cancels, EVENTS, first, nth, progress, sets, settle, throws } from '../../test-support/agents/stage.js'
import { same } from '../../test-support/strands/scenarios.js'

const toolTurn = { replies: [calls('a')] }

same('hooks are awaited one at a time, before the consumer gets the same object', 'endTurn', () => {
  const hooked = new Set()
  let running = 0
  const slowHook = async (event) => {
    assert.equal(++running, 1)
    await settle()
    running--
    hooked.add(event)
  }
  return {
    replies: [calls('c', 'c', 'a')],
    tools: { c: progress },
    consumer: Object.fromEntries(EVENTS.map((kind) => [kind, (event) => assert.ok(hooked.has(event))])),
    drive(stage) {
      for (const kind of [...EVENTS, ...EVENTS]) stage.hook(kind, slowHook)
      return stage.run('hi')
    },
  }
})

same('hooks run by ascending order, and after-events reverse only the ties', 'endTurn', {
  ...toolTurn,
  drive(stage) {
    stage.note({ ...stage.sdk.HookOrder })
    for (const kind of EVENTS) {
      for (const [i, order] of [5, 0, -5, 0, 5].entries()) stage.hook(kind, () => stage.note(`${kind} ${i}`), order)
    }
    return stage.run('hi')
  },
})

same("plugins' hooks register after those added before the first invocation", 'endTurn', (sdk) => {
  const steps = []
  const watch = (agent, who) => {
    for (const type of [sdk.BeforeModelCallEvent, sdk.AfterModelCallEvent]) agent.addHook(type, () => steps.push(who))
  }
  return {
    config: { plugins: [{ name: 'watcher', initAgent: (agent) => watch(agent, 'plugin') }] },
    async drive(stage) {
      watch(stage.agent, 'user')
      await stage.run('hi')
      stage.note(steps)
    },
  }
})

same('hooks may be added and removed in mid-stream', 'endTurn', {
  replies: [says('a', 'b', 'c')],
  drive(stage) {
    const remove = stage.hook('modelStreamUpdate', ({ event }) => {
      stage.note(event.type)
      if (!event.delta) return
      remove()
      remove()
      stage.hook('modelStreamUpdate', (later) => stage.note(`later ${later.event.type}`))
    })
    return stage.run('hi')
  },
})

for (const kind of [
  'beforeInvocation',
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
  const error = boom(RangeError)
  same(`a ${kind} hook that throws fails the invocation with that error`, 'RangeError endTurn', {
    ...toolTurn,
    hooks: { [kind]: first(throws(error)) },
    async drive(stage) {
      assert.equal(await stage.run('hi'), error)
      await stage.run('again')
    },
  })
}

for (const kind of ['afterModelCall', 'afterInvocation']) {
  same(`an error from an ${kind} hook replaces the model's`, 'RangeError', {
    replies: [[boom()]],
    hooks: { [kind]: throws(boom(RangeError)) },
  })
}

same('a hook may throw something that is not an Error', 'plain', { hooks: { beforeModelCall: throws('plain') } })

const textResult = (sdk, toolUseId, text) =>
  new sdk.ToolResultBlock({ toolUseId, status: 'error', content: [new sdk.TextBlock(text)] })

/** What can be written to each event. Every write is tried from a hook and from the consumer. */
const writes = {
  ...Object.fromEntries(
    ['beforeInvocation', 'beforeModelCall', 'beforeTools', 'beforeToolCall'].map((kind) => [
      kind,
      {
        'cancel = true': sets({ cancel: true }),
        'cancel = text': sets({ cancel: 'not now' }),
        "cancel = ''": sets({ cancel: '' }),
      },
    ]),
  ),
  afterModelCall: { retry: sets({ retry: true }) },
  afterToolCall: {
    retry: sets({ retry: true }),
    result: (event, { sdk }) => {
      event.result = textResult(sdk, 'a1', 'replaced')
    },
    'a result with another id': (event, { sdk }) => {
      event.result = textResult(sdk, 'other', 'replaced')
    },
  },
  afterTools: {
    'endTurn = true': sets({ endTurn: true }),
    'endTurn = text': sets({ endTurn: 'enough' }),
    'endTurn = blocks': (event, { sdk }) => {
      event.endTurn = [new sdk.TextBlock('one'), new sdk.TextBlock('two')]
    },
    'endTurn = []': sets({ endTurn: [] }),
  },
  afterInvocation: { 'resume = text': sets({ resume: 'go on' }), 'resume = []': sets({ resume: [] }) },
}
Object.assign(writes.beforeToolCall, {
  'a new name': (event) => {
    event.toolUse.name = 'b'
  },
  'an unknown name': (event) => {
    event.toolUse.name = 'nothing'
  },
  'a new id': (event) => {
    event.toolUse.toolUseId = 'other'
  },
  'new input': (event) => {
    event.toolUse.input = { n: 2 }
  },
  'input changed in place': (event) => {
    event.toolUse.input.n = 2
  },
  'a new toolUse': (event) => {
    event.toolUse = { name: 'b', toolUseId: 'other', input: {} }
  },
  'selectedTool and a new name': (event, stage) => {
    event.selectedTool = stage.tool('chosen', () => 'from chosen')
    event.toolUse.name = 'b'
  },
  'selectedTool and cancel': (event, stage) =>
    sets({ selectedTool: stage.tool('chosen', () => 'ran'), cancel: true })(event),
})

for (const [kind, cases] of Object.entries(writes)) {
  for (const [write, act] of Object.entries(cases)) {
    for (const writer of ['hooks', 'consumer']) {
      // Strands has read these before the consumer sees the event.
      if (writer === 'consumer' && kind === 'afterInvocation') continue
      same(`${kind}: ${write}, from the ${writer}`, 'endTurn', { ...toolTurn, [writer]: { [kind]: first(act) } })
    }
  }
}

same('beforeTools cancels every call', 'endTurn', {
  replies: [calls('a', 'b')],
  hooks: { beforeTools: sets({ cancel: true }) },
})

same('beforeToolCall cancels only its own call', 'endTurn', {
  replies: [calls('a', 'b')],
  hooks: { beforeToolCall: first(sets({ cancel: true })) },
})

same('retries by a hook have no cap, and count attempts for each model call', 'endTurn', {
  replies: [...Array.from({ length: 9 }, () => [boom()]), calls('a'), [boom()]],
  hooks: {
    afterModelCall: (event) => {
      event.retry = Boolean(event.error)
    },
  },
})

same('a denied model call can be retried', 'endTurn', {
  hooks: { beforeModelCall: first(sets({ cancel: true })), afterModelCall: first(sets({ retry: true })) },
})

same('a denied tool call can be retried', 'endTurn', {
  ...toolTurn,
  hooks: { beforeToolCall: first(sets({ cancel: true })), afterToolCall: first(sets({ retry: true })) },
})

same('a retried tool call starts from the changed toolUse', 'endTurn', {
  ...toolTurn,
  hooks: { beforeToolCall: first(writes.beforeToolCall['a new toolUse']), afterToolCall: first(sets({ retry: true })) },
})

const resumes = first(sets({ resume: 'go on' }))
same('resume is ignored after an error', 'ModelError', { replies: [[boom()]], hooks: { afterInvocation: resumes } })
same('resume is ignored after a denial', 'endTurn', {
  hooks: { beforeInvocation: first(sets({ cancel: true })), afterInvocation: resumes },
})
same('resume goes on after a cancel', 'endTurn', {
  hooks: { modelStreamUpdate: first(cancels), afterInvocation: resumes },
})
same('a resumed pass can be denied', 'endTurn', {
  hooks: { beforeInvocation: nth(2, sets({ cancel: true })), afterInvocation: resumes },
})
same('a resumed pass keeps the lock', 'ConcurrentInvocationError endTurn', {
  hooks: { beforeInvocation: nth(2, (_, stage) => stage.run('intruder')), afterInvocation: resumes },
})
