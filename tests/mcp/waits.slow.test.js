// Progress, time limits and cancels.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { describe, test } from 'node:test'
import { setTimeout as sleep, setImmediate as turn } from 'node:timers/promises'
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js'
import { McpClient } from 'belay-agents'
import { createMcpServer, says } from '../../test-support/mcp-server.js'
import { agentWith, inMemory, never, ORDER, PAIRS, stageFor } from './stage.js'

/** A server's `intercept` that keeps these methods waiting while `isMute`. `heard` settles at the first. */
function muting(...methods) {
  const mute = { isMute: true }
  mute.heard = new Promise((resolve) => {
    mute.intercept = (_, response, body) => {
      const isHeld = mute.isMute && methods.includes(body?.method)
      if (isHeld) resolve({ closed: once(response, 'close') })
      return isHeld
    }
  })
  return mute
}

for (const [title, pair] of Object.entries(PAIRS)) {
  const stage = stageFor(pair)

  describe(title, { concurrency: true }, () => {
    test("progress arrives as the tool's events, while it runs", async (t) => {
      const reports = [{ progress: 1, total: 2, message: 'Baking' }, { progress: 2 }]
      const seen = new EventTarget()
      async function run(_, { report }) {
        for (const progress of reports) await Promise.all([once(seen, 'progress'), report(progress)])
        return says('Ordered')
      }
      const agent = await agentWith((await stage(t, { order: { run } })).client)
      const data = []
      for await (const { type, event } of agent.stream('Go')) {
        if (type === 'toolStreamUpdateEvent') data.push(event.data) && seen.dispatchEvent(new Event('progress'))
      }
      assert.deepEqual([data, agent.messages[2].content[0].content[0].text], [reports, 'Ordered'])
    })

    for (const ending of ['timeoutMs', 'leaving the stream']) {
      test(`${ending} stops the call on the server too`, async (t) => {
        let stopped
        function run(_, { signal, report }) {
          stopped = once(signal, 'abort')
          return report({ progress: 0 }).then(never)
        }
        const { client, call } = await stage(t, { order: { run } })
        if (ending === 'timeoutMs') await assert.rejects(call({}, { timeoutMs: 1500 }), /unknown.*timeoutMs of 1500 ms/)
        else
          for await (const { type } of (await agentWith(client)).stream('Go'))
            if (type === 'toolStreamUpdateEvent') break
        await stopped
      })
    }

    const STEPS = { connecting: ['server/discover', 'initialize'], listing: ['tools/list'] }
    if (!pair.legacy) STEPS['ending the handshake'] = ['notifications/initialized']
    for (const [step, methods] of Object.entries(STEPS)) {
      test(`a server that goes mute while ${step} is named, and works once it speaks`, async (t) => {
        const mute = muting(...methods)
        const { client } = await stage(t, ORDER, { server: mute, connectTimeoutMs: 2000 })
        await assert.rejects(
          client.listTools(),
          /127\.0\.0\.1:\d+\/mcp did not answer within the connectTimeoutMs of 2000 ms/,
        )
        mute.isMute = false
        assert.equal((await client.listTools()).length, 1)
      })

      test(`disconnect() while ${step} waits for nothing, and leaves nothing open`, async (t) => {
        const mute = muting(...methods)
        const { client } = await stage(t, ORDER, { server: mute, connectTimeoutMs: Infinity })
        const failed = assert.rejects(client.listTools(), /was disconnected/)
        const { closed } = await mute.heard
        await Promise.all([client.disconnect(), failed, closed])
        assert.equal(client.connectionState, 'disconnected')
        mute.isMute = false
        assert.equal((await client.listTools()).length, 1)
      })
    }

    for (const methods of [STEPS.connecting, [pair.legacy ? 'server/discover' : 'ping']]) {
      test(`a call that is cancelled during ${methods.at(-1)} is never sent`, async (t) => {
        const mute = Object.assign(muting(...methods), { isMute: methods === STEPS.connecting })
        const { client, server, call } = await stage(t, ORDER, { server: mute })
        if (!mute.isMute) await client.connect()
        mute.isMute = true
        const cancel = new AbortController()
        const failed = assert.rejects(call({}, { signal: cancel.signal }), /^Error: Stop$/)
        await mute.heard
        cancel.abort(new Error('Stop'))
        await failed
        assert.deepEqual(server.calls, [])
      })
    }
  })
}

for (const sdkVersion of [1, 2]) {
  describe(`on a simulated clock, with SDK ${sdkVersion}`, () => {
    async function started(t, run, options) {
      const client = await inMemory(createMcpServer({ order: { run } }), { sdkVersion, ...options })
      await client.connect()
      t.mock.timers.enable({ apis: ['setTimeout'] })
      return client.callTool({ name: 'order' }, {})
    }
    const pass = (t, ms) => turn().then(() => t.mock.timers.tick(ms))

    test('progress keeps a call alive past 60 s, and 60 s of silence ends it', async (t) => {
      let reports = 0
      async function run(_, { report }) {
        for (; reports < 5; reports++) await pass(t, 59_000).then(() => report({ progress: reports }))
        return pass(t, 60_000).then(never)
      }
      await assert.rejects(started(t, run), /unknown.*within the timeoutMs of 60000 ms/)
      assert.equal(reports, 5)
    })

    test('timeoutMs gives a silent call longer', async (t) => {
      const run = () => pass(t, 3_600_000).then(ORDER.order.run)
      assert.deepEqual(await started(t, run, { timeoutMs: Infinity }), says('Ordered'))
    })

    test('the time that a person takes to answer does not count', async (t) => {
      const question = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } }
      const run = async (_, { server }) => says((await server.elicitInput(question, { timeout: 1e9 })).action)
      const elicitationCallback = ({ signal }) =>
        pass(t, 600_000).then(() => ({ action: signal.aborted ? 'cancel' : 'decline' }))
      assert.deepEqual(await started(t, run, { elicitationCallback }), says('decline'))
    })

    test('a mute server is named after 10 s, and a connection that lands later is closed', async (t) => {
      const [transport, serversEnd] = InMemoryTransport.createLinkedPair()
      const asked = new Promise((resolve) => Object.assign(serversEnd, { onmessage: resolve }))
      const client = new McpClient({ transport, sdkVersion })
      t.mock.timers.enable({ apis: ['setTimeout'] })
      const failed = assert.rejects(client.connect(), /did not answer within the connectTimeoutMs of 10000 ms/)
      const { id } = await asked
      await pass(t, 10_000)
      await failed
      await assert.rejects(serversEnd.send({ jsonrpc: '2.0', id, result: {} }), /Not connected/)
      assert.equal(client.connectionState, 'disconnected')
    })
  })
}

test('a connect() that disconnect() overtakes ends quietly, and the next one holds', async (t) => {
  const { client, server } = await stageFor({})(t)
  await Promise.all([client.connect(), client.disconnect(), client.connect()])
  await sleep(50)
  assert.deepEqual([client.connectionState, server.sessions.size], ['connected', 1])
})
