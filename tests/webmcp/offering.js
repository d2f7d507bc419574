// An agent whose tools are offered to the browser's own.
import assert from 'node:assert/strict'

export function offeringCases({ it, inPage, implementation, isPolyfill }) {
  it('only the chosen tools are offered, and a call leaves the conversation and the model alone', async () => {
    const seen = await inPage(async ({ agentCalling, offer, counted, call, ImageBlock }) => {
      const find = counted('find', { callback: (_, { agent }) => agent.appState.set('found', 2) ?? ['a', 'b'] })
      const photo = new ImageBlock({ format: 'jpg', source: { bytes: new Uint8Array(3) } })
      const tools = [find, counted('wipe'), counted('photo', { callback: () => photo, needsApproval: () => false })]
      const agent = agentCalling([], { tools })
      await offer(agent, { tools: [find, 'photo'] })
      const listed = await document.modelContext.getTools()
      return {
        listed: listed.map(({ name, description }) => `${name}: ${description}`),
        isConsequential: listed[1].annotations.consequentialHint === true,
        results: [await call('find'), await call('photo')],
        left: [agent.messages.length, agent.model.calls.length, agent.appState.get('found')],
        waited: document.modelContext.waited?.length > 0,
      }
    })
    assert.deepEqual(seen, {
      listed: ['find: Does find.', 'photo: Does photo.'],
      isConsequential: !isPolyfill,
      results: ['success: ["a","b"]', 'success: {"type":"image","mimeType":"image/jpeg","data":"AAAA"}'],
      left: [0, 0, 2],
      waited: implementation.includes('160'),
    })
  })

  it('a large result comes back whole, even where the agent offloads its own', async () => {
    const result = await inPage(async ({ agentCalling, offer, counted, call }) => {
      const { ContextOffloader, InMemoryStorage } = await import('belay-agents/vended-plugins/context-offloader')
      const plugins = [new ContextOffloader({ storage: new InMemoryStorage() })]
      const tools = [counted('log', { callback: () => 'line '.repeat(5000) })]
      await offer(agentCalling([], { tools, plugins }), { tools })
      return call('log')
    })
    assert.equal(result, `success: ${'line '.repeat(5000)}`)
  })

  it('bad input reaches no guard and no tool, and a failure comes back as a value', async () => {
    const seen = await inPage(async ({ agentCalling, offer, counted, call, ran, BeforeToolCallEvent }) => {
      const { z } = await import('zod')
      const tools = [
        counted('zod', { inputSchema: z.object({ n: z.number(), unit: z.string().default('kg') }) }),
        counted('plain', { inputSchema: { type: 'object', properties: { n: { type: 'integer', minimum: 1 } } } }),
        counted('broken', { callback: () => Promise.reject(new Error('Out of stock')) }),
      ]
      const agent = agentCalling([], { tools })
      const guarded = []
      agent.addHook(BeforeToolCallEvent, ({ toolUse }) => void guarded.push(toolUse.name))
      await offer(agent, { tools })
      const results = [await call('zod', { n: 'x' }), await call('plain', { n: 0 }), await call('broken')]
      await call('zod', { n: 1 })
      return { results, guarded, ran }
    })
    assert.match(seen.results[0], /^error: The tool did not run\..*input\.n: .*expected number/)
    assert.match(seen.results[1], /^error: The tool did not run\..*input\.n: expected minimum 1/)
    assert.equal(seen.results[2], 'error: Error: Out of stock')
    assert.deepEqual(seen.guarded, ['broken', 'zod'])
    assert.deepEqual(seen.ran, [
      ['broken', {}],
      ['zod', { n: 1, unit: 'kg' }],
    ])
  })

  it('hooks, interventions and middleware rule on a call, and one that throws lets nothing through', async () => {
    const seen = await inPage(async (stage) => {
      const { agentCalling, offer, counted, call, ran, warnings, InterventionActions: actions } = stage
      class Guard extends stage.InterventionHandler {
        name = 'guard'
        beforeToolCall({ toolUse: { input } }) {
          if (input.at === 'before') throw new Error('Internal detail')
          return input.at === 'deny' ? actions.deny('Not today') : actions.proceed()
        }
        afterToolCall({ toolUse: { input } }) {
          if (input.at === 'after') throw new Error('Internal detail')
          return actions.transform(({ result }) =>
            result.content.splice(0, 1, new stage.TextBlock(result.content[0].text.replace('4242', '****'))),
          )
        }
      }
      const tools = [counted('card', { inputSchema: { type: 'object' }, callback: () => 'Card 4242' })]
      const agent = agentCalling([], { tools, interventions: [new Guard()] })
      await offer(agent, { tools })
      agent.addHook(stage.BeforeToolsEvent, (event) => {
        event.cancel = event.message.content[0].input.at === 'turn' && 'No turn'
      })
      agent.addMiddleware(stage.ExecuteToolStage.Input, (context) => {
        context.toolUse.input.user = 'me'
        return context
      })
      const results = []
      for (const at of ['deny', 'turn', 'before', 'after', 'none']) results.push(await call('card', { at }))
      return { results, ran: ran.map(([, { at, user }]) => `${at} ${user}`), warnings }
    })
    assert.deepEqual(seen.results, [
      'error: DENIED: Not today',
      'error: No turn',
      "error: The tool did not run. One of the page's checks failed.",
      "error: The tool started, and may have had its effect. One of the page's checks failed.",
      'success: Card ****',
    ])
    assert.deepEqual(seen.ran, ['after me', 'none me'])
    assert.match(seen.warnings.join(), /Internal detail/)
  })

  for (const kind of ['needsApproval', 'HumanInTheLoop']) {
    it(`with ${kind}, only a person's yes runs the tool`, async () => {
      await inPage(`() => { globalThis.kind = '${kind}' }`)
      const seen = await inPage(async ({ agentCalling, offer, counted, call, ran }) => {
        const { HumanInTheLoop } = await import('belay-agents/vended-interventions/hitl')
        const isGuard = kind === 'HumanInTheLoop'
        const tools = [counted('pay', { inputSchema: { type: 'object' }, needsApproval: !isGuard })]
        const agent = agentCalling([], { tools, interventions: isGuard ? [new HumanInTheLoop()] : [] })
        const asked = []
        const yes = async ({ toolName, input }) => asked.push([toolName, input]) > 0
        const statuses = []
        for (const ask of [undefined, () => false, () => {}, () => 'perhaps', () => Promise.reject(new Error()), yes]) {
          const withdrawn = new AbortController()
          await offer(agent, { tools, ask, signal: withdrawn.signal })
          statuses.push(`${(await call('pay', { sum: 5 })).split(':')[0]} ${ran.length}`)
          withdrawn.abort()
        }
        return { statuses, asked, pending: agent.pendingInterrupts.length }
      })
      assert.deepEqual(seen, {
        statuses: [...Array(5).fill('error 0'), 'success 1'],
        asked: [['pay', { sum: 5 }]],
        pending: 0,
      })
    })
  }

  it('calls work while the agent is paused or busy, and neither its answers nor its Stop reach them', async () => {
    const seen = await inPage(async ({ agentCalling, offer, counted, call, ran, until }) => {
      const wait = (_, { cancelSignal }) => new Promise((resolve) => cancelSignal.addEventListener('abort', resolve))
      let checks = 0
      const pay = counted('pay', {
        needsApproval: () => ++checks > 0,
        callback: (_, { cancelSignal }) => cancelSignal.aborted,
      })
      const agent = agentCalling(['wait'], { tools: [pay, counted('wait', { needsApproval: true, callback: wait })] })
      const answers = []
      await offer(agent, { tools: [pay], ask: () => new Promise((resolve) => answers.push(resolve)) })
      const [{ id }] = (await agent.invoke('Go')).interrupts
      const whilePaused = call('pay')
      await until(() => answers.length === 1)
      const pending = agent.pendingInterrupts.map(({ toolName }) => toolName)

      const run = agent.invoke([{ interruptResponse: { interruptId: id, response: true } }])
      await until(() => ran.length === 1)
      const whileBusy = call('pay')
      await until(() => answers.length === 2)
      answers[1](true)
      const results = [await whileBusy]
      agent.cancel()
      answers[0](true)
      results.push(await whilePaused, (await run).stopReason)
      return { pending, results, checks, ran: ran.map(([name]) => name) }
    })
    assert.deepEqual(seen, {
      pending: ['wait'],
      results: ['success: false', 'success: false', 'cancelled'],
      checks: 2,
      ran: ['wait', 'pay', 'pay'],
    })
  })

  it('withdrawing removes the tools and closes their questions, and a late yes runs nothing', async () => {
    const seen = await inPage(async ({ agentCalling, offer, counted, call, ran, until, listed }) => {
      const { HumanInTheLoop } = await import('belay-agents/vended-interventions/hitl')
      const questions = []
      const ask = (_, options) => new Promise((answer) => questions.push({ answer, ...options }))
      const interventions = [new HumanInTheLoop({ allowedTools: ['pay'], ask })]
      const tools = [counted('pay', { needsApproval: true }), counted('send')]
      const withdrawn = new AbortController()
      await offer(agentCalling([], { tools, interventions }), { tools, ask, signal: withdrawn.signal })
      const calls = Promise.allSettled([call('pay'), call('send')])
      await until(() => questions.length === 2)
      withdrawn.abort()
      for (const { answer } of questions) answer(true)
      await calls
      return { listed: await listed(), ran, closed: questions.filter(({ signal }) => signal?.aborted).length }
    })
    assert.deepEqual(seen, { listed: [], ran: [], closed: 1 })
  })

  // The polyfill does not tell a tool of a cancel.
  if (!isPolyfill) {
    it("the browser's cancel reaches the tool", async () => {
      const ran = await inPage(async ({ agentCalling, offer, counted, call, ran }) => {
        const cancelled = new AbortController()
        const told = Promise.withResolvers()
        function callback(_, { cancelSignal }) {
          cancelSignal.addEventListener('abort', told.resolve)
          cancelled.abort()
          return told.promise.then(() => 'Stopped')
        }
        await offer(agentCalling([], { tools: [counted('slow', { callback })] }), { tools: ['slow'] })
        await Promise.allSettled([call('slow', {}, { signal: cancelled.signal }), told.promise])
        return ran
      })
      assert.deepEqual(ran, [['slow', {}]])
    })
  }

  if (!isPolyfill) {
    it('a call with no input is a call with empty input', async () => {
      const ran = await inPage(async ({ agentCalling, offer, counted, ran }) => {
        const tools = [counted('clock', { inputSchema: { type: 'object' } })]
        await offer(agentCalling([], { tools }), { tools })
        await document.modelContext.executeTool((await document.modelContext.getTools())[0])
        return ran
      })
      assert.deepEqual(ran, [['clock', {}]])
    })
  }

  it("a name that is taken, or a tool that is not the agent's, is named and nothing is offered", async () => {
    const seen = await inPage(async ({ agentCalling, offer, counted, register, listed }) => {
      await register('taken')
      const agent = agentCalling([], { tools: [counted('free'), counted('taken')], plugins: [] })
      const errors = []
      for (const tools of [['free', 'taken'], ['free', 'absent'], [counted('free')]]) {
        errors.push(await offer(agent, { tools }).catch(({ message }) => message))
      }
      // As when a component unmounts at once.
      const withdrawn = new AbortController()
      await Promise.all([offer(agent, { tools: ['free'], signal: withdrawn.signal }), withdrawn.abort()])
      return { errors, listed: await listed() }
    })
    assert.match(seen.errors[0], /would not take the tool "taken"/)
    assert.match(seen.errors[1], /"absent" is not one of the agent's tools/)
    assert.match(seen.errors[2], /"free" is not one of the agent's tools/)
    assert.deepEqual(seen.listed, ['taken'])
  })
}
