import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  boom,
  calls,
  messageStart,
  reply,
  says,
  scriptedModel,
  text,
  toolUse,
} from '../../test-support/agents/script.js'
import { cancels, first, quickRetry, sets, throws } from '../../test-support/agents/stage.js'
import { seeded } from '../../test-support/random.js'
import { modelOf, times } from '../../test-support/retry.js'
import { agree } from '../../test-support/strands/compare.js'
import { assertSame, same } from '../../test-support/strands/scenarios.js'

const fails = (sdk, name = '') => [boom(sdk.ModelError, name)]
const throttles = (sdk, count) => times(count, () => [boom(sdk.ModelThrottledError)])

/**
 * A scenario on a router. `build(model)` makes it, from models that `model(name, ...replies)` scripts. The record
 * notes each call, each event's model, and each question to a strategy that is wrapped in `spy`.
 */
function routed(sdk, build, { config, hooks, drive } = {}) {
  const notes = []
  let stage
  const model = (name, ...replies) => {
    const requested = (...request) => {
      notes.push(`call ${name}`)
      stage.requested(...request)
    }
    return Object.assign(scriptedModel(sdk, replies, { requested }), { label: name })
  }
  const spy = (select = (context) => new sdk.FallbackStrategy().select(context)) => ({
    async select(context) {
      const { candidates, attempts, messages, toolSpecs, systemPrompt } = context
      const story = attempts.map(({ candidate, exception }) => `${candidates.indexOf(candidate)} ${exception?.name}`)
      notes.push(`select [${story}] ${messages.length} ${toolSpecs.length} ${systemPrompt}`)
      return select(context)
    },
  })
  return {
    config: { model: build(model, spy), retryStrategy: null, ...config },
    hooks,
    async drive(given) {
      stage = given
      for (const kind of ['beforeModelCall', 'afterModelCall']) {
        stage.hook(kind, (event) => void notes.push(`${kind} ${event.model.label}`), -1000)
      }
      await (drive ? drive(stage) : stage.run('hi'))
      stage.note(stage.agent.model.label, ...notes)
    },
  }
}

const twice = async (stage) => {
  await stage.run('one')
  await stage.run('two')
}

same('the choice sticks for the invocation, and resets on the next', 'endTurn endTurn', (sdk) =>
  routed(
    sdk,
    (model, spy) => new sdk.ModelRouter([model('A', fails(sdk)), model('B', calls('a'))], { strategy: spy() }),
    {
      config: { systemPrompt: 'Be brief.' },
      drive: twice,
    },
  ),
)

same('fallback waits until retries give up, and each candidate gets a new budget', 'endTurn', (sdk) =>
  routed(sdk, (model) => new sdk.ModelRouter([model('A', ...throttles(sdk, 3)), model('B', ...throttles(sdk, 2))]), {
    config: { retryStrategy: quickRetry(sdk, { maxAttempts: 3 }) },
  }),
)

for (const [title, failure] of Object.entries({
  'a bug in a model': () => [boom(TypeError)],
  'a failure in mid-reply': () => [messageStart, ...text('half'), boom()],
  'running out of tokens': () => reply('maxTokens', text('half')),
  'an overflow that cannot shrink': (sdk) => [boom(sdk.ContextWindowOverflowError)],
})) {
  same(`${title} moves on too`, 'endTurn', (sdk) =>
    routed(sdk, (model) => new sdk.ModelRouter([model('A', failure(sdk)), model('B')])),
  )
}

same('an overflow that can shrink stays on its model', 'endTurn', (sdk) =>
  routed(
    sdk,
    (model) => new sdk.ModelRouter([model('A', says('a'), [boom(sdk.ContextWindowOverflowError)]), model('B')]),
    {
      async drive(stage) {
        await stage.agent.invoke('one')
        await stage.run('two')
      },
    },
  ),
)

same('a cancel moves nowhere', 'cancelled', (sdk) =>
  routed(sdk, (model, spy) => new sdk.ModelRouter([model('A'), model('B')], { strategy: spy() }), {
    hooks: { modelStreamUpdate: first(cancels) },
  }),
)

same('when no candidate remains, the last error surfaces', 'ModelError endTurn', (sdk) =>
  routed(sdk, (model) => new sdk.ModelRouter([model('A', fails(sdk, ' A')), model('B', fails(sdk, ' B'))]), {
    drive: twice,
  }),
)

for (const maxSwitches of [0, 1]) {
  same(`maxSwitches: ${maxSwitches} holds for the whole invocation`, 'ModelError', (sdk) =>
    routed(sdk, (model, spy) => {
      const models = [model('A', fails(sdk, ' A')), model('B', calls('a'), fails(sdk, ' B')), model('C')]
      return new sdk.ModelRouter(models, { maxSwitches, strategy: spy() })
    }),
  )
}

for (const [title, select] of Object.entries({
  declines: () => undefined,
  'keeps to a failed candidate': ({ candidates }) => candidates[0],
  'goes round in circles': ({ candidates, attempts }) => candidates[attempts.length % 2],
  'throws after a failure': ({ attempts }) => attempts[0] && throws(boom(RangeError))(),
  'gives a stranger after a failure': ({ attempts }) => attempts[0] && {},
})) {
  same(`a strategy that ${title} lets the model's error surface`, 'ModelError', (sdk) =>
    routed(sdk, (model, spy) => {
      return new sdk.ModelRouter([model('A', fails(sdk, ' A')), model('B', fails(sdk, ' B'))], {
        strategy: spy(select),
      })
    }),
  )
}

same('a nested router is one candidate, and makes only its opening choice', 'endTurn', (sdk) =>
  routed(sdk, (model, spy) => {
    const inner = new sdk.ModelRouter([model('A', fails(sdk)), model('B')], { strategy: spy() })
    return new sdk.ModelRouter([inner, model('C', calls('a'), fails(sdk))], { strategy: spy() })
  }),
)

same('a nested router whose strategy throws is passed over', 'endTurn', (sdk) =>
  routed(sdk, (model, spy) => {
    const inner = new sdk.ModelRouter([model('B')], { strategy: spy(throws(boom(RangeError))) })
    return new sdk.ModelRouter([model('A', fails(sdk)), inner, model('C')], { strategy: spy(), maxSwitches: 1 })
  }),
)

same('a call that a hook denies asks no strategy', 'endTurn', (sdk) =>
  routed(sdk, (model, spy) => new sdk.ModelRouter([model('A'), model('B')], { strategy: spy() }), {
    hooks: { beforeModelCall: sets({ cancel: true }) },
  }),
)

same('a resumed invocation chooses afresh', 'endTurn', (sdk) =>
  routed(sdk, (model, spy) => new sdk.ModelRouter([model('A', fails(sdk)), model('B')], { strategy: spy() }), {
    hooks: { afterInvocation: first(sets({ resume: 'more' })) },
  }),
)

same("a hook's retry keeps the model", 'endTurn', (sdk) =>
  routed(
    sdk,
    (model, spy) => new sdk.ModelRouter([model('A', says('a'), fails(sdk)), model('B')], { strategy: spy() }),
    {
      hooks: {
        afterModelCall: (event, _, count) => count <= 2 && sets({ retry: true })(event),
      },
    },
  ),
)

test('random failures lead through the same candidates', async () => {
  const endings = new Set()
  for (let seed = 1; seed <= 30; seed++) {
    const { outcomes } = await assertSame((sdk) => {
      const { pick } = seeded(seed * 7919)
      const step = () => pick([calls('a'), calls('a'), calls('a'), fails(sdk), ...throttles(sdk, 1)])
      const build = (model, spy) => {
        const [a, b, c, d] = ['A', 'B', 'C', 'D'].map((name) => model(name, ...times(pick([2, 6, 9]), step)))
        const models = pick([
          [a, b],
          [a, b, c, d],
          [a, new sdk.ModelRouter([b, c]), d],
        ])
        return new sdk.ModelRouter(models, { strategy: spy(), maxSwitches: pick([undefined, undefined, 2]) })
      }
      return routed(sdk, build, { config: { retryStrategy: quickRetry(sdk, { maxAttempts: 2 }, 0) }, drive: twice })
    })
    for (const outcome of outcomes) endings.add(/\w+/.exec(outcome)[0])
  }
  assert.deepEqual([...endings].sort(), ['ModelError', 'ModelThrottledError', 'endTurn'])
})

test('FallbackStrategy orders any history of attempts in the same way', async () => {
  await agree((sdk) => {
    const { pick } = seeded(4)
    const { candidates } = new sdk.ModelRouter(times(4, (index) => modelOf(`m${index}`, [], sdk)))
    const attempt = () => ({ candidate: pick(candidates), ...pick([{}, { exception: boom() }, { exception: boom() }]) })
    const choose = async () => {
      const attempts = times(pick([0, 1, 2, 4, 8, 16]), attempt)
      return candidates.indexOf(await new sdk.FallbackStrategy().select({ candidates, attempts }))
    }
    return Promise.all(times(2000, choose))
  })
})

test('the same lists are refused at construction', async () => {
  const refused = await agree((sdk) => {
    const [a, b] = [modelOf('a', [], sdk), modelOf('b', [], sdk)]
    const named = (model) => new sdk.RoutingCandidate({ model, name: 'twin' })
    const stateful = Object.defineProperty(modelOf('s', [], sdk), 'stateful', { value: true })
    const lists = [
      [a, b],
      [],
      a,
      ['a'],
      [a, a],
      [a, named(a)],
      [a, new sdk.ModelRouter([b, a])],
      [named(a), named(b)],
      [stateful],
    ]
    return lists.map((list) => {
      try {
        return !new sdk.ModelRouter(list)
      } catch {
        return true
      }
    })
  })
  assert.deepEqual(refused, [false, ...Array(8).fill(true)])
})

test('a classifier makes the opening choice, and the first candidate stands in if it cannot', async () => {
  const chooses = (index) =>
    reply('toolUse', toolUse('strands_structured_output', '1', `{"selectedCandidateIndex":${index}}`))
  const answers = await agree(async (sdk) => {
    const answers = []
    for (const [verdict, replies] of [
      [chooses(1)],
      [chooses(9)],
      [says('B')],
      [throttles(sdk, 1)[0]],
      [chooses(1), [fails(sdk)]],
    ]) {
      const strategy = new sdk.ClassifierStrategy(modelOf('judge', [verdict], sdk))
      const model = new sdk.ModelRouter([modelOf('A', [], sdk), modelOf('B', replies, sdk)], { strategy })
      answers.push(await new sdk.Agent({ model, printer: false }).invoke('hi').then(String, String))
    }
    return answers
  })
  assert.deepEqual(answers, ['B', 'A', 'A', 'A', 'ModelError: boom'])
})
