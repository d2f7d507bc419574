// Downloads over real sockets, with no cache. cache.ci.js has what needs a browser.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { inspect } from 'node:util'
import { gzipSync } from 'node:zlib'
import { Agent, ModelAuthError, ModelError } from 'belay-agents'
import { WllamaModel } from 'belay-agents/models/local'
import { getAgentStore } from 'belay-agents/ui'
import { fakeWllama, GGUF, says, WASM, wasmNamed } from './fake-wllama.js'
import { digest, file, gguf, startHost, status, TINY, unmeasured } from './file-server.js'

const [A, B] = [gguf(9000, 'a'), gguf(9000, 'b')]

function modelAt(model, options, fake) {
  const { Wllama, seen } = fakeWllama(fake)
  return { seen, model: new WllamaModel({ Wllama, wasm: WASM, model, cache: false, ...options }) }
}

const digestOf = async (blob) => digest(Buffer.from(await blob.arrayBuffer()))

describe('a download', { concurrency: true }, () => {
  const dated = { 'last-modified': 'Tue, 01 Dec 2026 00:00:00 GMT' }
  const cut = file(A, { until: 3000 })
  const longer = gguf(9001, 'c')
  const cuts = Array.from({ length: 8 }, (_, index) => (index + 1) * 1000)
  const CASES = {
    'goes on from where it was cut': [[cut, file(A)], A, [0, 3000]],
    'outlasts any number of cuts while it gets further': [
      [...cuts.map((until) => file(A, { until })), file(A)],
      A,
      [0, ...cuts],
    ],
    'keeps its bytes through a 503': [[cut, status(503), file(A)], A, [0, 3000, 3000]],
    'starts again if the server ignores ranges': [[cut, file(A, { ranges: false })], A, [0, 3000]],
    'starts again if the file has changed': [[cut, file(B)], B, [0, 3000, 0]],
    'starts again if only the length has changed': [
      [file(A, { until: 3000, headers: dated }), file(longer, { headers: dated })],
      longer,
      [0, 3000, 0],
    ],
    'starts again if nothing names the version': [
      [file(A, { until: 3000, headers: {} }), file(B, { headers: {} })],
      B,
      [0, 0],
    ],
    'starts again if the range is refused': [[cut, status(416), file(B)], B, [0, 3000, 0]],
    'may be compressed on its way': [[file(gzipSync(A), { headers: { 'content-encoding': 'gzip' } })], A, [0]],
    'with no stated length starts again if its header promises more': [
      [100, 1599, 1600].map((end) => unmeasured(TINY.subarray(0, end))),
      TINY,
      [0, 0, 0],
    ],
    'goes on from a cut in its header': [[file(TINY, { until: 100 }), file(TINY)], TINY, [0, 100]],
    'follows a redirect': [[status(302, '', { location: '/there' }), file(A)], A, [0, 0]],
  }
  for (const [name, [responders, expected, starts]] of Object.entries(CASES)) {
    test(name, async (t) => {
      const host = await startHost(t, responders)
      const { model, seen } = modelAt(` ${host.model}\n`)
      await model.load()
      assert.equal(await digestOf(seen.loads[0].files[0]), digest(expected))
      assert.deepEqual(host.starts(), starts)
    })
  }

  test('leaves a connection that has gone silent', async (t) => {
    const host = await startHost(t, [file(A, { until: 3000, ending: 'hold' }), file(A)])
    const { model, seen } = modelAt(host.model, { stallTimeoutMs: 1500 })
    await model.load()
    assert.equal(await digestOf(seen.loads[0].files[0]), digest(A))
    assert.equal(host.starts().at(-1), 3000)
  })

  test("shows in the store's status, and is shared with download()", async (t) => {
    const host = await startHost(t, [cut, file(A)])
    const { model } = modelAt(host.model, {}, { replies: [says('Hello')] })
    const store = getAgentStore(new Agent({ model }))
    const shown = []
    store.subscribe(() => shown.push(store.getSnapshot().status))
    await Promise.all([model.download(), store.send('Hi')])
    const progress = shown.flatMap((status) => status.progress ?? [])
    const paused = { stage: 'reconnecting', loadedBytes: 3000, totalBytes: 9000, fraction: 1 / 3 }
    assert.deepEqual(
      progress.find(({ stage }) => stage === 'reconnecting'),
      paused,
    )
    assert.equal(store.getSnapshot().status.progress, undefined)
    assert.deepEqual(host.starts(), [0, 3000])
  })

  test('of a split model gives its parts in order, under one fraction', async (t) => {
    const host = await startHost(t, [file(A), file(B)])
    const fractions = []
    const onProgress = (progress) => fractions.push(progress?.fraction ?? [])
    const { model, seen } = modelAt([`${host.url}/1.gguf`, new URL('/2.gguf', host.url)], { onProgress })
    await model.load()
    assert.deepEqual(await Promise.all(seen.loads[0].files.map(digestOf)), [A, B].map(digest))
    assert.deepEqual(fractions.flat(), fractions.flat().toSorted())
    assert.ok(fractions.includes(0.5) && fractions.includes(1))
  })

  test('ends with its run, and closes its connection', async (t) => {
    const stop = new AbortController()
    let closed
    const hold = (request, response) => {
      closed = new Promise((resolve) => response.on('close', resolve))
      file(A, { until: 3000, ending: 'hold' })(request, response)
    }
    const host = await startHost(t, [hold])
    const { model, seen } = modelAt(host.model, { onProgress: (progress) => progress?.loadedBytes && stop.abort() })
    const result = await new Agent({ model }).invoke('Hi', { cancelSignal: stop.signal })
    assert.equal(result.stopReason, 'cancelled')
    await closed
    assert.deepEqual([seen.loads, await model.isDownloaded()], [[], false])
  })

  const echo = (code) => (request, response) => response.writeHead(code).end(`<p>Nothing at ${request.url}</p>`)
  const huge = (_request, response) => response.writeHead(200, { 'content-length': 2 ** 31 }).write('GGUF')
  const FAULTS = {
    'a 404': [echo(404), ModelError, /HTTP 404\. Check the address/],
    'an expired link': [echo(403), ModelAuthError, /HTTP 403\. The file is private, or its link has expired/],
    'an HTML page': [echo(200), ModelError, /It is an HTML page, not a GGUF file/],
    'an empty file': [status(200), ModelError, /It is empty/],
    'a file that the server has half of': [file(TINY.subarray(0, 800)), ModelError, /server's file is incomplete/],
    'a file over 2 GB': [huge, ModelError, /over the limit of 2 GB/],
  }
  for (const [name, [respond, Class, words]] of Object.entries(FAULTS)) {
    test(`names ${name} after one request, and no token`, async (t) => {
      const host = await startHost(t, [respond])
      const { model } = modelAt(`${host.url}/dummy-in-path/model.gguf?x=dummy-in-query`)
      const error = await new Agent({ model }).invoke('Hi').catch((error) => error)
      assert.equal(error.constructor, Class)
      assert.ok(error.message.startsWith(`WllamaModel: could not download "model" from ${host.url}/…/model.gguf: `))
      assert.match(error.message, words)
      assert.doesNotMatch(inspect(error, { depth: null, showHidden: true }), /dummy-in/)
      assert.equal(host.requests.length, 1)
    })
  }

  test('that ends early at the same place twice is given up, and not kept', async (t) => {
    const host = await startHost(t, [unmeasured(TINY.subarray(0, 800))])
    const { model } = modelAt(host.model)
    await assert.rejects(model.download(), /ended after 800 bytes, and its header promises more/)
    assert.deepEqual([host.requests.length, await model.isDownloaded()], [2, false])
  })

  test('that a start shares is told to onProgress once, and is over only with the start', async (t) => {
    const host = await startHost(t, [file(A)])
    const told = []
    const { model } = modelAt(host.model, { onProgress: (progress) => told.push(progress) })
    await Promise.all([model.download(), model.load()])
    assert.equal(new Set(told).size, told.length)
    assert.deepEqual(told.slice(-2), [{ stage: 'starting' }, undefined])
  })

  test('that never ends whole is given up, and the agent does not begin it again', async (t) => {
    const host = await startHost(t, [cut, status(503, '', { 'retry-after': '0' })])
    const { model, seen } = modelAt(host.model)
    await assert.rejects(new Agent({ model }).invoke('Hi'), { name: 'ModelServerError', statusCode: 503 })
    assert.deepEqual([host.requests.length, seen.loads], [6, []])
  })

  test('takes the compatibility build only where wllama wants it', async (t) => {
    for (const needsCompat of [false, true]) {
      const host = await startHost(t, [status(200, 'var Module')])
      const compat = { wasm: `${host.url}/compat.wasm`, worker: `${host.url}/compat.js` }
      const { model, seen } = modelAt(GGUF, { wasm: host.wasm, compat }, { needsCompat })
      await model.load()
      const paths = host.requests.map(({ path }) => path)
      assert.deepEqual(paths, needsCompat ? ['/compat.wasm', '/compat.js'] : ['/wllama.wasm'])
      assert.equal(await seen.loads[0].wasm.text(), wasmNamed(paths[0]))
      assert.equal(seen.loads[0].compat?.worker.code, needsCompat ? 'var Module' : undefined)
    }
  })

  test('of a script that the worker cannot parse is made again', async (t) => {
    const host = await startHost(t, [status(200, 'var Module = {'), status(200, 'var Module = {}')])
    const compat = { wasm: `${host.url}/compat.wasm`, worker: `${host.url}/compat.js` }
    const failures = [Object.assign(new Event('error'), { message: 'SyntaxError: Unexpected end of script' })]
    const onLoad = (logger) => failures.length > 0 && new Promise(() => logger.error(failures.pop()))
    const { model, seen } = modelAt(GGUF, { compat }, { needsCompat: true, onLoad })
    await assert.rejects(model.load(), /SyntaxError/)
    await model.load()
    assert.equal(seen.loads[1].compat.worker.code, 'var Module = {}')
  })

  test('does not begin for an engine that this browser cannot run', async (t) => {
    const host = await startHost(t, [file(A)])
    await assert.rejects(modelAt(host.model, { wasm: WASM.slice(0, -1) }).model.load(), /does not compile.*"compat"/)
    assert.deepEqual(host.requests, [])
  })

  test('says what to do where there is no storage', async (t) => {
    const host = await startHost(t, [file(A)])
    const { model } = modelAt(host.model, { cache: true })
    assert.equal(await model.isDownloaded(), false)
    await assert.rejects(model.load(), /could not use the cache.*"cache" to false/)
    assert.deepEqual(host.requests, [])
  })
})
