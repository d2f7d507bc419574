// A page, real nginx with the example's configuration, and a model behind TLS.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { connect, createServer as createPlainServer } from 'node:net'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { after, before, test } from 'node:test'
import { createServer } from 'node:tls'
import { Agent } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { packageImports } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'
import { run, tempFolder } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, inTurn, send, sendJson, startServer } from '../../test-support/server.js'
import { startNginx } from './nginx.js'

const KEY = 'dummy-key-of-the-proxy'
const toolCall = send(chat, chat.toolCallReply({ name: 'book' }))
const answer = chat.textReply('It is ', 'booked.')

let browser, certificate, siteRoot
before(async () => {
  ;[browser, certificate] = await Promise.all([startBrowser(), newCertificate()])
  siteRoot = tempFolder()
  cpSync(join(root, 'pkg'), join(siteRoot, 'pkg'), { recursive: true })
  const importMap = JSON.stringify({ imports: packageImports() })
  writeFileSync(
    join(siteRoot, 'index.html'),
    `<!doctype html><meta charset="utf-8"><script type="importmap">${importMap}</script>`,
  )
})
after(() => browser?.close())

async function newCertificate() {
  const folder = tempFolder()
  const request = 'openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=127.0.0.1 -keyout key -out cert'
  await run(folder, request.split(' '))
  const path = join(folder, 'cert')
  return { path, cert: readFileSync(path), key: readFileSync(join(folder, 'key')) }
}

/** nginx in front of a model that gives these responses in turn. */
async function startProxy(t, responders, trusted = certificate) {
  const model = await startServer(inTurn(...responders))
  const { cert, key } = certificate
  const tls = createServer({ cert, key }, (socket) => {
    pipeline(socket, connect(new URL(model.url).port, '127.0.0.1'), socket, () => {})
  })
  await once(tls.listen(0, '127.0.0.1'), 'listening')
  t.after(() => tls.close() && model.close())

  const LLM_URL = `https://127.0.0.1:${tls.address().port}/v1`
  const nginx = await startNginx({ SITE_ROOT: siteRoot, LLM_URL, LLM_KEY: KEY }, trusted.path)
  t.after(nginx.stop)
  return { nginx, requests: model.requests, endpoint: `${nginx.url}/api/llm/chat/completions` }
}

/** Runs an agent in a page of the site. `onText` is awaited for each piece of text that the page gets. */
async function runAgent(t, nginx, onText) {
  const page = await browser.newPage({ url: nginx.url })
  t.after(() => page.close())
  await page.exposeFunction('onText', onText)
  return page.evaluate(async () => {
    const { Agent, tool } = await import('belay-agents')
    const { OpenAIModel } = await import('belay-agents/models/openai')
    const seen = { bookings: 0, shown: '', retries: [] }
    const book = tool({ name: 'book', description: 'Books a table', callback: () => ++seen.bookings })
    const model = new OpenAIModel({
      api: 'chat',
      apiKey: 'dummy-key-of-the-page',
      clientConfig: { baseURL: '/api/llm' },
    })
    for await (const event of new Agent({ model, tools: [book] }).stream('Book a table')) {
      if (event.event?.delta?.type === 'textDelta') {
        seen.shown += event.event.delta.text
        await globalThis.onText()
      }
      if (event.type === 'modelRetryEvent') seen.retries.push(event.error.kind ?? event.error.name)
      if (event.type === 'modelRetryEvent' && event.discard) seen.shown = ''
      if (event.type === 'agentResultEvent') seen.answer = String(event.result)
    }
    return seen
  })
}

const modelBehind = ({ url }) =>
  new OpenAIModel({ api: 'chat', apiKey: 'dummy-key-of-the-page', clientConfig: { baseURL: `${url}/api/llm` } })

const post = (url, headers) => fetch(url, { method: 'POST', body: '{}', headers })

test('a reply streams through unbuffered', { timeout: 120_000 }, async (t) => {
  let open
  // The rest is sent only once the page has the start, so a proxy that buffers would never finish.
  const firstHalf = (request, response) => {
    open = response
    return holdAfter(chat, answer.slice(0, 2))(request, response)
  }
  const { nginx } = await startProxy(t, [toolCall, firstHalf])
  const seen = await runAgent(t, nginx, () => {
    if (!open.writableEnded) open.end(answer.slice(2).join(''))
  })
  assert.deepEqual(seen, { bookings: 1, shown: 'It is booked.', answer: 'It is booked.', retries: [] })
})

test('a restart in mid-reply loses nothing and repeats no tool', { timeout: 120_000 }, async (t) => {
  const { nginx, requests } = await startProxy(t, [toolCall, holdAfter(chat, answer.slice(0, 2)), send(chat, answer)])
  let restart
  const seen = await runAgent(t, nginx, () => {
    restart ??= nginx.stop().then(nginx.start)
    return restart
  })
  assert.deepEqual(seen, { bookings: 1, shown: 'It is booked.', answer: 'It is booked.', retries: ['dropped'] })
  assert.deepEqual(requests[2].json, requests[1].json)
})

test("a provider's dropped connection is dropped for the page too", { timeout: 120_000 }, async (t) => {
  let open
  const firstHalf = (request, response) => {
    open = response
    return holdAfter(chat, answer.slice(0, 2))(request, response)
  }
  const { nginx } = await startProxy(t, [toolCall, firstHalf, send(chat, answer)])
  const seen = await runAgent(t, nginx, () => void open.destroy())
  assert.deepEqual(seen, { bookings: 1, shown: 'It is booked.', answer: 'It is booked.', retries: ['dropped'] })
})

for (const [state, onConnection] of [
  ['hangs up', (socket) => socket.destroy()],
  ['never finishes connecting', (socket) => socket.on('error', () => {}).resume()],
]) {
  // Left alone, nginx waits a minute for a connection.
  test(`the error says that the model server is down when it ${state}`, { timeout: 30_000 }, async (t) => {
    const server = createPlainServer(onConnection)
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const LLM_URL = `https://127.0.0.1:${server.address().port}/v1`
    const nginx = await startNginx({ SITE_ROOT: siteRoot, LLM_URL, LLM_KEY: KEY }, certificate.path)
    t.after(() => nginx.stop().then(() => server.close()))
    const agent = new Agent({ model: modelBehind(nginx), retryStrategy: null })
    await assert.rejects(agent.invoke('Hello'), { name: 'ModelServerError', message: /The model server is down/ })
  })
}

test("an attachment past the proxy's limit fails one run, by name", async (t) => {
  const { nginx } = await startProxy(t, Array(5).fill(send(chat, answer)))
  const agent = new Agent({ model: modelBehind(nginx), printer: false })
  const document = { name: 'scan', format: 'pdf', source: { bytes: new Uint8Array(16 << 20) } }
  await assert.rejects(agent.invoke([{ text: 'Read this' }, { document }]), /413.*the document "scan"/s)
  assert.equal(String(await agent.invoke('Book a table')), 'It is booked.')
})

test("the provider gets the proxy's key and no cookie, and the page gets its Retry-After and no cookie", async (t) => {
  const { endpoint, requests } = await startProxy(t, [sendJson(429, {}, { 'retry-after': '7', 'set-cookie': 'a=1' })])
  const { status, headers } = await post(endpoint, { cookie: 'session=1', authorization: 'Bearer dummy' })
  assert.deepEqual([status, headers.get('retry-after'), headers.get('set-cookie')], [429, '7', null])

  const [{ path, headers: sent }] = requests
  assert.deepEqual([path, sent.authorization, sent.cookie], ['/v1/chat/completions', `Bearer ${KEY}`, undefined])
})

test("the provider's own 502 is passed on as it is", async (t) => {
  const { endpoint } = await startProxy(t, [sendJson(502, { error: { message: 'Overloaded' } })])
  assert.deepEqual(await (await post(endpoint)).json(), { error: { message: 'Overloaded' } })
})

test('other paths, other methods and other sites do not reach the provider', async (t) => {
  const { nginx, endpoint, requests } = await startProxy(t, [])
  assert.equal((await post(`${nginx.url}/api/llm/files`)).status, 404)
  assert.equal((await fetch(endpoint)).status, 403)
  assert.equal((await post(endpoint, { 'sec-fetch-site': 'cross-site' })).status, 403)
  assert.deepEqual(requests, [])
})

test('a burst of requests is throttled', async (t) => {
  const { endpoint } = await startProxy(t, [])
  const responses = await Promise.all(Array.from({ length: 100 }, () => post(endpoint)))
  assert.ok(responses.some(({ status }) => status === 429))
})

test('a provider with an untrusted certificate never sees the key', async (t) => {
  const { endpoint, requests } = await startProxy(t, [], await newCertificate())
  assert.equal((await post(endpoint)).status, 502)
  assert.deepEqual(requests, [])
})
