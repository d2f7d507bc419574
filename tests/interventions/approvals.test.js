// `needsApproval`, and answers that carry an edit or a reason.

import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import * as belay from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { z } from 'zod'
import { agentOf, plain } from '../../test-support/agents/agents.js'
import { reply, toolUse } from '../../test-support/agents/script.js'
import { answers, handlerOf } from '../../test-support/agents/stage.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { copyOf } from '../../test-support/storage.js'

const { InterventionActions: actions, BeforeToolCallEvent } = belay
const ZOD = z.object({ amount: z.number().max(500), to: z.string().default('shop') })
const PLAIN = {
  type: 'object',
  properties: { amount: { type: 'integer', maximum: 500 }, tags: { items: { enum: ['a'] } } },
  required: ['amount'],
}

/** A tool whose `paid` lists the amounts that it ran with. */
function payTool(options) {
  const paid = []
  const callback = ({ amount }) => `Paid ${paid.push(amount) && amount}`
  const config = { name: 'pay', description: 'Pays.', inputSchema: ZOD, needsApproval: true, callback, ...options }
  return Object.assign(belay.tool(config), { paid })
}
const pays = (...amounts) =>
  reply('toolUse', ...amounts.map((amount, n) => toolUse('pay', `p${n}`, JSON.stringify({ amount }))))
const answer = ({ id }, response, more) => [{ interruptResponse: { interruptId: id, response, ...more } }]
const guard = (beforeToolCall, name = 'guard') => handlerOf(belay, name, { beforeToolCall })
const hook = (callback) => ({ name: 'p', initAgent: (agent) => agent.addHook(BeforeToolCallEvent, callback) })
const told = (agent) =>
  agent.model.requests
    .at(-1)
    .at(-1)
    .content[0].toolResult.content.map(({ text }) => text)
    .join('\n')

async function paused(options, config, amounts = [100]) {
  const pay = payTool(options)
  const agent = agentOf(belay, [pays(...amounts)], { tools: [pay], ...config })
  const result = await agent.invoke('Pay')
  return { agent, result, paid: pay.paid, asked: result.interrupts?.[0] }
}

describe('needsApproval', () => {
  test('only false runs a call unasked', async () => {
    for (const inputSchema of [ZOD, PLAIN]) {
      for (const needsApproval of [false, undefined, () => false, async () => false]) {
        assert.deepEqual((await paused({ inputSchema, needsApproval })).paid, [100])
      }
      for (const needsApproval of [true, () => {}, () => 0, async () => null, () => Promise.reject(new Error('x'))]) {
        const { paid, asked } = await paused({ inputSchema, needsApproval })
        assert.deepEqual([paid, asked.toolName, asked.input], [[], 'pay', { amount: 100 }])
      }
    }
    assert.throws(() => payTool({ needsApproval: 'yes' }), /"needsApproval"/)
  })

  test('only a yes approves', async () => {
    for (const response of [true, 'y', ' YES\n', false, 'no', '', null, 1, { approved: true }]) {
      const { agent, asked, paid } = await paused()
      await agent.invoke(answer(asked, response))
      assert.equal(paid.length, [true, 'y', ' YES\n'].includes(response) ? 1 : 0)
    }
  })

  test('each parallel call is judged by its parsed input, and bad input goes back to the model', async () => {
    const seen = []
    const needsApproval = (input) => seen.push(input) && input.amount > 10
    const { agent, result, paid } = await paused({ needsApproval }, {}, [5, 50, 60, 900])
    assert.deepEqual(
      seen,
      [5, 50, 60].map((amount) => ({ amount, to: 'shop' })),
    )
    assert.deepEqual(
      result.interrupts.map(({ input }) => input.amount),
      [50, 60],
    )
    await agent.invoke(answer(result.interrupts[1], true))
    await agent.invoke(answer(result.interrupts[0], false))
    assert.deepEqual(paid, [5, 60])
    assert.match(agent.messages[2].content[3].content[0].text, /too_big/)
  })

  test('a no holds though the function has changed its mind', async () => {
    let asks = true
    const { agent, asked, paid } = await paused({ needsApproval: () => asks })
    asks = false
    await agent.invoke(answer(asked, false))
    assert.deepEqual(paid, [])
  })

  test('a yes holds only for the call that was shown', async () => {
    let amount = 1
    const { agent, asked, paid } = await paused(
      {},
      { plugins: [hook(({ toolUse }) => void Object.assign(toolUse.input, { amount }))] },
    )
    assert.deepEqual(asked.input, { amount: 1 })
    amount = 2
    const again = await agent.invoke(answer(asked, true))
    assert.deepEqual([paid, again.interrupts[0].input], [[], { amount: 2 }])
    await agent.invoke(answers(again))
    assert.deepEqual(paid, [2])
  })

  test('beside HumanInTheLoop a person is asked once, even if it lets the tool by', async () => {
    for (const config of [{}, { allowedTools: ['*'] }]) {
      const { agent, result, paid } = await paused({}, { interventions: [new HumanInTheLoop(config)] })
      assert.equal(result.interrupts.length, 1)
      assert.equal((await agent.invoke(answers(result))).stopReason, 'endTurn')
      assert.deepEqual(paid, [100])
    }
    const { paid } = await paused({}, { interventions: [new HumanInTheLoop({ ask: async () => 'y' })] })
    assert.deepEqual(paid, [100])
  })

  test('nobody is asked about what a guard denies, or about a direct call', async () => {
    const { agent, asked, paid } = await paused({}, { interventions: [guard(() => actions.deny('No'))] })
    assert.equal(asked, undefined)
    await agent.tool.pay.invoke({ amount: 3 })
    assert.deepEqual(paid, [3])
  })

  test('a tool that a hook selects asks too', async () => {
    const selectedTool = payTool({ name: 'wire' })
    const { asked } = await paused(
      { needsApproval: false },
      { plugins: [hook((event) => void Object.assign(event, { selectedTool }))] },
    )
    assert.deepEqual([asked.toolName, selectedTool.paid], ['wire', []])
  })
})

const ASKERS = {
  needsApproval: () => [{}, {}],
  confirm: () => [{ needsApproval: false }, { interventions: [guard(() => actions.confirm('Sure?'))] }],
  HumanInTheLoop: () => [{ needsApproval: false }, { interventions: [new HumanInTheLoop()] }],
  "a hook's own interrupt": () => [
    { needsApproval: false },
    { plugins: [hook((event) => void Object.assign(event, { cancel: !event.interrupt({ name: 'q' }) }))] },
  ],
}

for (const [name, setUp] of Object.entries(ASKERS)) {
  describe(`an answer to ${name}`, () => {
    test('can edit the input, which hooks see, the tool gets and the model is told of', async () => {
      const { agent, asked, paid } = await paused(...setUp())
      const seen = []
      agent.addHook(BeforeToolCallEvent, ({ toolUse }) => void seen.push(toolUse.input.amount))
      await assert.rejects(agent.invoke(answer(asked, true, { input: { amount: 900 } })), {
        name: 'TypeError',
        message: /^Tool 'pay' cannot take this input\. input\.amount: Too big/,
      })
      assert.deepEqual(agent.pendingInterrupts, [asked])
      assert.equal((await agent.invoke(answer(asked, true, { input: { amount: 40 } }))).stopReason, 'endTurn')
      assert.deepEqual([seen, paid, agent.messages[1].content[0].input], [[40], [40], { amount: 40 }])
      assert.equal(told(agent), 'Paid 40\nThe user changed this call\'s input to: {"amount":40}')
    })

    test('can give a reason for a no', async () => {
      const { agent, asked, paid } = await paused(...setUp())
      await agent.invoke(answer(asked, false, { reason: 'Too dear' }))
      assert.deepEqual(paid, [])
      assert.match(told(agent), /^.+\nThe user said: Too dear$/s)
      assert.equal(told(agent).split('Too dear').length, 2)
      assert.deepEqual(agent.messages[1].metadata.custom.belay.calls.p0, { reason: 'Too dear', refused: true })
    })
  })
}

describe('an edit', () => {
  test('is checked by a plain JSON Schema', async () => {
    const { agent, asked, paid } = await paused({ inputSchema: PLAIN })
    for (const input of [{}, null, { amount: '4' }, { amount: 1.5 }, { amount: 501 }, { amount: 1, tags: ['b'] }]) {
      await assert.rejects(agent.invoke(answer(asked, true, { input })), /cannot take this input/)
    }
    await agent.invoke(answer(asked, true, { input: { amount: 4, tags: ['a'] } }))
    assert.deepEqual(paid, [4])
  })

  test('is held to each rule that a form can break, and to no rule that is not there', async () => {
    const $defs = { node: { type: 'object', properties: { next: { $ref: '#/$defs/node' } } } }
    for (const [rules, good, bad] of [
      [{ const: 'a' }, 'a', 'b'],
      [{ exclusiveMinimum: 0 }, 1, 0],
      [{ exclusiveMaximum: 1 }, 0, 1],
      [{ minimum: 0, exclusiveMinimum: true }, 1, -1],
      [{ minLength: 1 }, 'a', ''],
      [{ maxLength: 1 }, '😀', 'ab'],
      [{ pattern: '^[A-Z]\\d$' }, 'A7', 'a7'],
      [{ pattern: '^\\p{L}$' }, 'é', '1'],
      [{ pattern: 'a' }, 1, 'b'],
      [{ pattern: '(?P<python>a)', maxLength: 1 }, 'b', 'ab'],
      [{ minItems: 1 }, [1], []],
      [{ maxItems: 1 }, 'no list', [1, 2]],
      [{ type: 'STRING', nullable: true }, null, 1],
      [{ type: 'STRING' }, 'a', null],
      [{ required: ['constructor'] }, { constructor: 1 }, {}],
      [{ properties: { a: {} }, additionalProperties: false }, { a: 1 }, { toString: 1 }],
      [{ type: 'object', patternProperties: { '^x': {} }, additionalProperties: false }, { x1: 1 }, 1],
      [{ prefixItems: [{ type: 'string' }], items: { type: 'number' } }, ['a', 1], ['a', 'b']],
      [{ items: [{ type: 'string' }] }, ['a', 1], [1]],
      [{ anyOf: [{ type: 'number' }, { type: 'null' }] }, null, '4'],
      [{ oneOf: [{ const: 1 }, { const: 2 }] }, 2, 3],
      [{ allOf: [{ minimum: 1 }, { maximum: 2 }] }, 2, 3],
      [{ $ref: '#/$defs/node' }, { next: { next: {} } }, { next: { next: 1 } }],
    ]) {
      const { agent, asked, paid } = await paused({
        inputSchema: { type: 'object', properties: { amount: rules }, $defs },
      })
      const edit = (amount) => agent.invoke(answer(asked, true, { input: { amount } }))
      await assert.rejects(edit(bad), /cannot take this input\. input\.amount/, JSON.stringify(rules))
      await edit(good)
      assert.deepEqual(paid, [good])
    }
  })

  test('that changes nothing is a plain yes', async () => {
    const { agent, asked } = await paused()
    await agent.invoke(answer(asked, true, { input: asked.input }))
    assert.equal(told(agent), 'Paid 100')
  })

  test('cannot get past a guard', async () => {
    const limit = guard(({ toolUse }) => (toolUse.input.amount > 200 ? actions.deny('Limit') : actions.proceed()))
    const { agent, asked, paid } = await paused({}, { interventions: [limit] })
    await agent.invoke(answer(asked, true, { input: { amount: 300 } }))
    assert.deepEqual(paid, [])
    assert.match(told(agent), /^DENIED: Limit\nThe user changed/)
  })

  test('has an earlier yes to the same call asked for again', async () => {
    const interventions = ['first', 'second'].map((name) => guard(() => actions.confirm('Sure?'), name))
    const { agent, asked, paid } = await paused({}, { interventions })
    const [second] = (await agent.invoke(answer(asked, true))).interrupts
    const [again] = (await agent.invoke(answer(second, true, { input: { amount: 400 } }))).interrupts
    assert.deepEqual([paid, again.name, again.input], [[], 'first', { amount: 400 }])
    await agent.invoke(answer(again, true))
    assert.deepEqual(paid, [400])
  })

  test('goes only with a yes to one call, and cannot be changed', async () => {
    const { agent, result } = await paused({}, {}, [1, 2])
    const [asked] = result.interrupts
    await assert.rejects(agent.invoke(answer(asked, false, { input: { amount: 3 } })), /"input" goes only with/)
    await assert.rejects(agent.invoke(answer(asked, false, { reason: 5 })), /"reason" must be a string/)
    await agent.invoke(answer(asked, true, { input: { amount: 3 } }))
    await assert.rejects(agent.invoke(answer(asked, true, { input: { amount: 4 } })), /answered already/)

    const whole = agentOf(belay, [pays(1)], { tools: [payTool()] })
    whole.addHook(belay.BeforeToolsEvent, (event) => void event.interrupt({ name: 'all' }))
    const [turn] = (await whole.invoke('Pay')).interrupts
    assert.equal(turn.toolName, undefined)
    await assert.rejects(whole.invoke(answer(turn, true, { input: {} })), /"input" goes only with/)
  })

  test("reaches a grandchild's call, after a reload", async () => {
    const delegates = (name) => reply('toolUse', toolUse(name, 'c', '{"input":"Pay"}'))
    const family = (isFresh) => {
      const pay = payTool()
      const inner = agentOf(belay, isFresh ? [pays(100)] : [], { name: 'inner', tools: [pay] })
      const middle = agentOf(belay, isFresh ? [delegates('inner')] : [], { name: 'middle', tools: [inner] })
      return { pay, inner, agent: agentOf(belay, isFresh ? [delegates('middle')] : [], { tools: [middle] }) }
    }
    const before = family(true).agent
    await before.invoke('Go')
    const { agent, inner, pay } = family(false)
    agent.loadSnapshot(plain(before.takeSnapshot({ preset: 'session' })))
    const [asked] = agent.pendingInterrupts
    assert.deepEqual([asked.toolName, asked.input], ['pay', { amount: 100 }])
    await assert.rejects(agent.invoke(answer(asked, true, { input: { amount: 900 } })), /Too big/)
    await agent.invoke(answer(asked, true, { input: { amount: 40 } }))
    assert.deepEqual([pay.paid, agent.messages[1].content[0].input], [[40], { input: 'Pay' }])
    assert.match(told(inner), /changed this call's input/)
  })

  test('runs at most once, and the original never, wherever a durable run is cut', async () => {
    const open = (storage, replies, pay) =>
      agentOf(belay, replies, {
        tools: [pay],
        sessionManager: new belay.SessionManager({ sessionId: 's', storage, durable: true }),
      })
    const edit = (agent) => answer(agent.pendingInterrupts[0], true, { input: { amount: 40 } })
    const [storage, pay, cuts] = [new InMemoryStorage(), payTool(), []]
    const first = open(storage, [pays(100)], pay)
    await first.invoke('Pay')
    const write = storage.write.bind(storage)
    const cut = async () => cuts.push({ disk: await copyOf(storage), paid: [...pay.paid] })
    storage.write = async (...args) => {
      await cut()
      await write(...args)
      await cut()
    }
    await first.invoke(edit(first))
    assert.ok(cuts.length > 4)
    for (const { disk, paid } of cuts) {
      const later = payTool()
      const agent = open(disk, [], later)
      await agent.initialize()
      if (agent.pendingInterrupts.length > 0) await agent.invoke(edit(agent))
      else if (agent.unfinished) await agent.resume()
      const result = JSON.stringify(agent.messages[2])
      const all = [...paid, ...later.paid]
      assert.deepEqual(all, all.length === 0 && result.includes('outcome is unknown') ? [] : [40])
      assert.deepEqual(agent.messages[1].content[0].input, { amount: 40 })
      assert.match(result, /changed this call's input/)
    }
  })

  const rows = ['bedrock', 'anthropic', 'chat', 'responses', 'google'].map((name) => [name, {}])
  for (const [name, settings] of [...rows, ['responses', { stateful: true }]]) {
    test(`is sent to ${name} ${JSON.stringify(settings)}, and its marks are not`, async () => {
      const protocol = PROTOCOLS[name]
      const { wire } = protocol
      const fetch = stubFetch(
        protocol,
        wire.toolCallReply({ name: 'pay', input: { amount: 123 } }),
        wire.textReply('Done'),
      )
      const agent = new belay.Agent({ model: await protocol.belay({ fetch, ...settings }), tools: [payTool()] })
      const { interrupts } = await agent.invoke('Pay')
      await agent.invoke(answer(interrupts[0], true, { input: { amount: 456 } }))
      const { body } = fetch.requests[1]
      assert.match(body, /changed this call's input to: \S+456/)
      assert.doesNotMatch(body, /123|belay|edited/)
    })
  }

  for (const name of ['bedrock', 'anthropic', 'responses', 'google']) {
    test(`leaves ${name}'s signed reasoning as a plain yes does`, async () => {
      const protocol = PROTOCOLS[name]
      async function nextRequest(more) {
        const reasoning = { text: 'Hm', signature: 'c2lnbmVk' }
        const calls = [{ name: 'pay', id: 'call_1', input: { amount: 123 } }]
        const fetch = stubFetch(protocol, protocol.wire.reply({ reasoning, calls }), protocol.wire.textReply('Done'))
        const agent = new belay.Agent({ model: await protocol.belay({ fetch }), tools: [payTool()] })
        await agent.invoke(answer((await agent.invoke('Pay')).interrupts[0], true, more))
        const { messages, input, contents } = fetch.requests[1].json
        return JSON.stringify((messages ?? input ?? contents).slice(0, -1))
      }
      const edited = await nextRequest({ input: { amount: 456 } })
      assert.match(edited, /c2lnbmVk/)
      assert.equal(edited, (await nextRequest()).replace('123', '456'))
    })
  }
})
