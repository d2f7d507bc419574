// The case that Belay exists for: a guard denies a tool, and the next `fetch` fails.
import assert from 'node:assert/strict'
import { after, describe, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { holdAfter, inTurn, reset, resetAfter, send, startServer } from '../../test-support/server.js'

const browser = await startBrowser({ bundled: ['@ai-sdk/amazon-bedrock'] })
after(() => browser.close())
const page = await browser.newPage()

/** Runs in the page. `fault` strikes the second `fetch`; with a `url`, the server is real and strikes by itself. */
async function guardedRun({ name, fault, isGlobal, url, noRetries, cancelsInWait }) {
  const belay = await import('belay-agents')
  const { PROTOCOLS } = await import('/test-support/providers/protocols.js')
  const { wire, belay: createModel } = PROTOCOLS[name]
  const seen = { fetches: 0, toolRuns: 0, shown: '', debug: [], order: [] }
  const thrown = {
    chromium: new TypeError('Failed to fetch'),
    firefox: new TypeError('NetworkError when attempting to fetch resource.'),
    abort: new DOMException('The operation was aborted.', 'AbortError'),
    bug: new TypeError('x is not a function'),
  }[fault]

  const realFetch = globalThis.fetch
  async function flaky(...request) {
    seen.fetches++
    if (url) return realFetch(...request)
    if (seen.fetches === 1) return wire.response(wire.toolCallReply({ name: 'get_time' }))
    const answer = wire.textReply('I may ', 'not ', 'look.')
    if (seen.fetches > 2) return wire.response(answer)
    if (thrown) throw thrown
    const start = wire.response(answer.slice(0, answer.findIndex(hasLastWord))).body.getReader()
    async function pull(body) {
      const { done, value } = await start.read()
      if (done) setTimeout(() => body.error(new TypeError('network error')), 50)
      return done ? new Promise(() => {}) : body.enqueue(value)
    }
    return new Response(new ReadableStream({ pull }), { headers: { 'content-type': wire.contentType } })
  }
  const hasLastWord = (frame) => (typeof frame === 'string' ? frame : new TextDecoder().decode(frame)).includes('look.')

  class NoClocks extends belay.InterventionHandler {
    name = 'no-clocks'
    beforeToolCall() {
      return belay.InterventionActions.deny('no clocks')
    }
  }
  belay.configureLogging({ debug: (line) => seen.debug.push(line), info() {}, warn() {}, error() {} })
  const agent = new belay.Agent({
    model: await createModel({ url, fetch: isGlobal ? undefined : flaky }),
    tools: [belay.tool({ name: 'get_time', description: 'The time.', callback: () => ++seen.toolRuns })],
    interventions: [new NoClocks()],
    ...(noRetries && { retryStrategy: null }),
  })

  if (isGlobal) globalThis.fetch = flaky
  try {
    for await (const event of agent.stream('What time is it?')) {
      if (event.event?.delta?.type === 'textDelta') seen.shown += event.event.delta.text
      if (/ModelCall|Retry/.test(event.type)) seen.order.push(event.type)
      if (event.type === 'agentResultEvent') seen.stopReason = event.result.stopReason
      if (event.type !== 'modelRetryEvent') continue
      seen.discarded = event.discard ? seen.shown : undefined
      if (event.discard) seen.shown = ''
      if (cancelsInWait) setTimeout(() => agent.cancel())
    }
  } catch (error) {
    const { name, message, kind, cause } = error
    seen.error = { name, message, kind, isModelError: error instanceof belay.ModelError, hasCause: cause === thrown }
  }
  // Longer than the first wait, so that a request which was still to come would be counted.
  if (cancelsInWait) await new Promise((resolve) => setTimeout(resolve, 500))
  globalThis.fetch = realFetch
  return { ...seen, last: agent.messages.at(-1).toJSON().content }
}

function assertSurvived(seen) {
  assert.deepEqual([seen.error, seen.stopReason, seen.fetches, seen.toolRuns], [undefined, 'endTurn', 3, 0])
  assert.equal(seen.shown, 'I may not look.')
  assert.deepEqual(seen.last, [{ text: 'I may not look.' }])
  assert.deepEqual(seen.order.slice(3, 6), ['afterModelCallEvent', 'modelRetryEvent', 'beforeModelCallEvent'])
  const [wait, ...others] = seen.debug.filter((line) => !line.startsWith('request='))
  assert.deepEqual([others, seen.debug.length], [[], 1 + 2 * seen.fetches])
  assert.match(wait, /^retry_delay_ms=<[234]\d\d> attempt_count=<1> max_attempts=<6> \| /)
}

for (const [name, { wire, wraps }] of Object.entries(PROTOCOLS)) {
  for (const isGlobal of [false, true]) {
    describe(`${name}, with a flaky ${isGlobal ? 'global fetch' : 'fetch option'}`, () => {
      const run = (variant) => page.evaluate(guardedRun, { name, isGlobal, ...variant })

      for (const fault of ['chromium', 'firefox']) {
        test(`a failure in ${fault}'s words is retried, and the denied tool never runs`, async () => {
          assertSurvived(await run({ fault }))
        })
      }

      test('after a failure in mid-body the answer appears once', async () => {
        const seen = await run({ fault: 'mid-body' })
        assertSurvived(seen)
        assert.equal(seen.discarded, 'I may not ')
      })

      test('with no retry strategy the failure is a ModelNetworkError', async () => {
        const { error, fetches } = await run({ fault: 'chromium', noRetries: true })
        assert.deepEqual([error.name, error.kind, fetches], ['ModelNetworkError', 'connect', 2])
        assert.ok(error.isModelError && error.hasCause)
        assert.match(error.message, /Failed to fetch/)
      })

      for (const fault of ['abort', 'bug']) {
        test(`someone else's ${fault} is no network failure, and is not retried`, async () => {
          const { error, fetches } = await run({ fault })
          assert.deepEqual([error.name, error.hasCause, fetches], ['ModelError', true, 2])
        })
      }

      test('a cancel during the wait sends nothing more', async () => {
        const { stopReason, fetches } = await run({ fault: 'chromium', cancelsInWait: true })
        assert.deepEqual([stopReason, fetches], ['cancelled', 2])
      })
    })
  }

  describe(`${name}, over real sockets`, () => {
    const call = wire.toolCallReply({ name: 'get_time' })
    const answer = wire.textReply('I may ', 'not ', 'look.')
    const faults = { 'before the headers': reset(), 'in mid-body': resetAfter(wire, answer.slice(0, 2)) }

    for (const [when, fault] of Object.entries(faults)) {
      test(`a reset ${when} is survived`, async (t) => {
        // An AI SDK provider gives its finish only when the body ends.
        const last = wraps ? send(wire, answer) : holdAfter(wire, answer)
        const server = await startServer(inTurn(send(wire, call), fault, last))
        t.after(() => server.close())
        assertSurvived(await page.evaluate(guardedRun, { name, url: server.url }))
        assert.match(server.requests.at(-1).body, /DENIED: no clocks/)
      })
    }
  })
}
