// An agent that uses the page's tools.
import assert from 'node:assert/strict'

export function usingCases({ it, inPage, reload, page, implementation, isPolyfill }) {
  it('a tool gets its input as it was, once, and the model gets its text', async () => {
    const seen = await inPage(async ({ register, agentCalling, resultsOf, ran }) => {
      const inputSchema = { type: 'object', properties: { city: { type: 'string' } } }
      await register('json', () => ({ degrees: 21 }), { inputSchema })
      await register('text', () => 'Sunny')
      await register('nothing', () => {})
      const agent = agentCalling([['json', { city: 'Tromsø', toString: [1] }], 'text', 'nothing'])
      await agent.invoke('Go')
      return { ran, results: resultsOf(agent), spec: agent.model.calls[0].toolSpecs[0], inputSchema }
    })
    assert.deepEqual(seen.ran, [
      ['json', { city: 'Tromsø', toString: [1] }],
      ['text', {}],
      ['nothing', {}],
    ])
    assert.deepEqual(seen.results, [
      'success: {"degrees":21}',
      'success: Sunny',
      'success: Tool execution completed successfully with no output.',
    ])
    assert.deepEqual(seen.spec, { name: 'json', description: 'Does json.', inputSchema: seen.inputSchema })
  })

  it("a result in MCP's form is read as one, and no other result becomes anything but text", async () => {
    const results = await inPage(async ({ register, agentCalling, resultsOf }) => {
      const values = [
        { content: [{ type: 'text', text: 'Sold out' }], isError: true },
        { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] },
        {
          content: [
            { type: 'image', mimeType: 'image/png', data: '%%' },
            { type: 'text', text: 5 },
          ],
        },
        { image: { format: 'png', source: { url: '/pixel' } } },
        { title: 'Note', content: [{ type: 'text', text: 'Hi' }] },
        { content: [null] },
      ]
      await register('get', ({ n }) => values[n])
      const agent = agentCalling(values.map((_, n) => ['get', { n }]))
      await agent.invoke('Go')
      return resultsOf(agent)
    })
    assert.deepEqual(results, [
      'error: Sold out',
      'success: imageBlock',
      'success: (image/png content, which cannot be shown.) jsonBlock',
      'success: {"image":{"format":"png","source":{"url":"/pixel"}}}',
      'success: {"title":"Note","content":[{"type":"text","text":"Hi"}]}',
      'success: {"content":[null]}',
    ])
  })

  it('a tool that throws has run once, and input that breaks the schema runs nothing', async () => {
    const { ran, results } = await inPage(async ({ register, agentCalling, resultsOf, ran }) => {
      const inputSchema = { type: 'object', properties: { sum: { type: 'number' } }, required: ['sum'] }
      await register('pay', () => Promise.reject(new Error('Card declined')), { inputSchema })
      const agent = agentCalling([
        ['pay', { sum: 'all' }],
        ['pay', { sum: 5 }],
      ])
      await agent.invoke('Go')
      return { ran, results: resultsOf(agent) }
    })
    assert.deepEqual(ran, [['pay', { sum: 5 }]])
    assert.match(results[0], /^error: .*did not run\. input\.sum: expected type "number"/)
    assert.match(results[1], /^error: .*may have done part of its work/)
    if (isPolyfill) assert.match(results[1], /Card declined/)
  })

  it('each model call sees the tools as the last tool left them', async () => {
    const shown = await inPage(async ({ register, agentCalling, shownTo }) => {
      const remove = await register('open_cart', () => {
        register('pay', () => remove())
      })
      const agent = agentCalling(['open_cart', 'pay'])
      await agent.invoke('Go')
      return shownTo(agent)
    })
    assert.deepEqual(shown, [['open_cart'], ['open_cart', 'pay'], ['pay']])
  })

  it('a tool that goes while the model is thinking is known not to have run', async () => {
    const { ran, results } = await inPage(async ({ register, agentCalling, resultsOf, ran, AfterModelCallEvent }) => {
      const agent = agentCalling(['pay'])
      agent.addHook(AfterModelCallEvent, await register('pay'))
      await agent.invoke('Go')
      return { ran, results: resultsOf(agent) }
    })
    assert.deepEqual(ran, [])
    assert.match(results[0], /^error: .*did not run, since the page no longer has it/)
  })

  it("names are fitted to models, filtered, and never take the agent's own", async () => {
    const seen = await inPage(async ({ register, agentCalling, shownTo, counted, ran, warnings, WebMcpTools }) => {
      for (const name of ['cart.add', 'x'.repeat(128), 'admin.wipe', 'help']) await register(name)
      const plugins = [new WebMcpTools({ prefix: 'site', toolFilters: { rejected: [/admin\./] } })]
      const agent = agentCalling(['site_cart_add', 'site_help'], { plugins, tools: [counted('site_help')] })
      await agent.invoke('Go')
      return { shown: shownTo(agent)[0], ran: ran.map(([name]) => name), warnings }
    })
    assert.deepEqual(seen.shown, ['site_help', 'site_cart_add', `site_${'x'.repeat(59)}`])
    assert.deepEqual(seen.ran, ['cart.add', 'site_help'])
    assert.match(seen.warnings.join(), /"site_help" was left out/)
  })

  it('an agent skips the tools that it offers, and another agent can use them', async () => {
    const seen = await inPage(async ({ offer, agentCalling, shownTo, resultsOf, counted, WebMcpTools }) => {
      const agent = agentCalling([], { tools: [counted('find')], plugins: [new WebMcpTools({ prefix: 'site' })] })
      await offer(agent, { tools: ['find'] })
      const other = agentCalling(['find'])
      await Promise.all([agent.invoke('Go'), other.invoke('Go')])
      return [shownTo(agent), resultsOf(other)]
    })
    assert.deepEqual(seen, [[['find']], ['success: ok']])
  })

  it("a frame's tools are used where they are listed, and give way to the page's", async () => {
    const seen = await inPage(async ({ register, agentCalling, shownTo, resultsOf }) => {
      const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), { src: '/' }))
      await new Promise((resolve) => frame.addEventListener('load', resolve))
      for (const name of ['both', 'inner']) {
        await frame.contentDocument.modelContext.registerTool({ name, description: 'Framed.', execute: () => 'frame' })
      }
      await register('both', () => 'page')
      const agent = agentCalling(['both', 'inner'])
      await agent.invoke('Go')
      return { shown: shownTo(agent)[0], results: resultsOf(agent) }
    })
    assert.deepEqual(seen.shown, isPolyfill ? ['both'] : ['both', 'inner'])
    assert.equal(seen.results[0], 'success: page')
    if (!isPolyfill) assert.equal(seen.results[1], 'success: frame')
  })

  it('a hint can add an approval, and takes none away', async () => {
    const seen = await inPage(async ({ register, agentCalling, ran, WebMcpTools }) => {
      await register('pay', undefined, { annotations: { consequentialHint: true } })
      await register('look', undefined, { annotations: { readOnlyHint: true, untrustedContentHint: true } })
      const stops = []
      for (const [name, needsApproval] of [
        ['look', true],
        ['look', (tool, { sum }) => tool.name === 'look' && sum > 1],
        ['look', undefined],
        ['pay', false],
        ['pay', undefined],
      ]) {
        const agent = agentCalling([[name, { sum: 5 }]], { plugins: [new WebMcpTools({ needsApproval })] })
        ran.length = 0
        stops.push(`${(await agent.invoke('Go')).stopReason} ${ran.length}`)
      }
      const agent = agentCalling([])
      await agent.initialize()
      const { toolSpec, idempotent = false } = agent.toolRegistry.get('look')
      return {
        stops,
        idempotent,
        hints: [toolSpec.annotations.readOnlyHint, toolSpec.annotations.untrustedContentHint],
      }
    })
    const [asks, runs] = ['interrupt 0', 'endTurn 1']
    // The polyfill drops `consequentialHint`.
    const stops = [asks, asks, runs, runs, isPolyfill ? runs : asks]
    assert.deepEqual(seen, { stops, idempotent: false, hints: [true, true] })
  })

  it('a cancel ends the wait for a tool that never answers, and tells it where it can', async () => {
    const seen = await inPage(async ({ register, agentCalling, resultsOf, until }) => {
      const agent = agentCalling(['hang'])
      let signal
      await register('hang', (_, options) => {
        signal = options?.signal
        agent.cancel()
        return new Promise(() => {})
      })
      const { stopReason } = await agent.invoke('Go')
      await until(() => !signal || signal.aborted)
      return { stopReason, isTold: !!signal, result: resultsOf(agent)[0] }
    })
    assert.deepEqual([seen.stopReason, seen.isTold], ['cancelled', !isPolyfill])
    assert.match(seen.result, /^error: .*outcome is unknown/)
  })

  it('a form is filled in, and its call waits until a person submits it', async () => {
    await inPage(async ({ agentCalling, until, listed, ran }) => {
      document.body.innerHTML = `<form toolname="book" tooldescription="Books a table.">
        <input name="guest"><button>Book</button></form>`
      const [form] = document.forms
      form.onsubmit = (event) => {
        event.preventDefault()
        ran.push(form.guest.value)
        event.respondWith(Promise.resolve('Booked'))
      }
      await until(async () => (await listed()).includes('book'))
      globalThis.agent = agentCalling([['book', { guest: 'Two' }]])
      globalThis.run = agent.invoke('Go')
      await until(() => form.guest.value === 'Two')
    })
    assert.deepEqual(await inPage(({ ran }) => [agent.isInvoking, ran]), [true, []])
    await page.click('button')
    const seen = await inPage(({ resultsOf, ran }) => run.then(() => [resultsOf(agent), ran]))
    // After a real click, the polyfill settles the call before the form's own listener has run.
    const text = isPolyfill ? 'Tool execution completed successfully with no output.' : 'Booked'
    assert.deepEqual(seen, [[`success: ${text}`], ['Two']])
  })

  it('after a reload, a durable run waits for its tools, and repeats none', async () => {
    const sessionId = implementation.replace(/\W/g, '').toLowerCase()
    const start = (calls) =>
      page.evaluate(
        async ([calls, sessionId]) => {
          const { IndexedDbStorage } = await import('belay-agents/storage')
          const sessionManager = new stage.SessionManager({ sessionId, storage: new IndexedDbStorage(), durable: true })
          globalThis.agent = stage.agentCalling(calls, { sessionManager, toolExecutor: 'sequential' })
        },
        [calls, sessionId],
      )
    await start([])
    await inPage(async ({ register, until, ran }) => {
      await register('cart.pay', () => new Promise(() => {}), { annotations: { readOnlyHint: true } })
      await register('receipt')
      const { ScriptedModel } = await import('belay-agents/testing')
      agent.model = new ScriptedModel({ replies: [{ toolCalls: [{ name: 'cart_pay' }, { name: 'receipt' }] }] })
      agent.invoke('Go')
      await until(() => ran.length > 0)
    })

    await reload()
    await start([])
    const seen = await inPage(async ({ register, resultsOf, shownTo, ran, BeforeInvocationEvent }) => {
      // The wait has no end, so that a slow machine does not use it up.
      const { timeout } = AbortSignal
      AbortSignal.timeout = () => new AbortController().signal
      function registerLate() {
        setTimeout(() => register('cart.pay'), 50)
        setTimeout(() => register('receipt'), 150)
      }
      agent.addHook(BeforeInvocationEvent, registerLate, { order: -1000 })
      await agent.resume()
      AbortSignal.timeout = timeout
      return {
        ran,
        results: resultsOf(agent),
        shown: shownTo(agent),
        stored: agent.modelState.get('belay:webMcpTools'),
      }
    })
    assert.deepEqual(seen.ran, [['receipt', {}]])
    assert.match(seen.results[0], /^error: .*outcome is unknown/)
    assert.deepEqual(seen.shown, [['cart_pay', 'receipt']])
    assert.deepEqual(seen.stored, { version: 1, names: ['cart.pay', 'receipt'] })
  })

  it('a run goes on without tools that never come back, and Stop ends the wait for them', async () => {
    const seen = await inPage(async ({ register, agentCalling, resultsOf, WebMcpTools, BeforeInvocationEvent }) => {
      const remove = await register('pay')
      const first = agentCalling(['pay'], { plugins: [new WebMcpTools({ needsApproval: true })] })
      const [{ id }] = (await first.invoke('Go')).interrupts
      remove()
      const { timeout } = AbortSignal
      const outcomes = []
      for (const isStopped of [false, true]) {
        const next = agentCalling([])
        next.loadSnapshot(first.takeSnapshot({ preset: 'session' }))
        next.modelState.set('belay:webMcpTools', { version: 1, names: ['pay'] })
        let waitMs
        AbortSignal.timeout = (ms) => {
          waitMs = ms
          return isStopped ? new AbortController().signal : timeout.call(AbortSignal, 20)
        }
        if (isStopped) next.addHook(BeforeInvocationEvent, () => void setTimeout(() => next.cancel()), { order: -1000 })
        const { stopReason } = await next.invoke([{ interruptResponse: { interruptId: id, response: true } }])
        outcomes.push([stopReason, waitMs <= 5000, resultsOf(next)[0]])
      }
      AbortSignal.timeout = timeout
      return outcomes
    })
    assert.deepEqual(seen[0], ['endTurn', true, "error: Tool 'pay' not found in registry"])
    assert.equal(seen[1][0], 'cancelled')
  })
}
