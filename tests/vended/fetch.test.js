import assert from 'node:assert/strict'
import { after, beforeEach, test } from 'node:test'
import * as belay from 'belay-agents'
import { httpRequest, makeHttpRequest, makeWebFetch, webFetch } from 'belay-agents/vended-tools'
import { agentOf } from '../../test-support/agents/agents.js'
import { reply, text } from '../../test-support/agents/script.js'
import { call, resultsOf } from './helpers.js'
import { startSite } from './site.js'

const [site, other] = [await startSite(), await startSite()]
after(() => Promise.all([site.close(), other.close()]))
beforeEach(() => {
  site.requests.length = other.requests.length = 0
})

const get = (url, options, input) => makeHttpRequest(options).invoke({ method: 'GET', url, ...input })
const read = (url, options) => makeWebFetch({ mode: 'markdown', ...options }).invoke({ url })
const markdown = async (t, html) => {
  const { mock } = t.mock.method(
    globalThis,
    'fetch',
    async () => new Response(html, { headers: { 'content-type': 'text/html' } }),
  )
  return read(`${site.url}/docs/`).finally(() => mock.restore())
}

test('origins are taken as people type them', async (t) => {
  const fetch = t.mock.method(globalThis, 'fetch', async () => new Response('ok'))
  const allowedOrigins = [' HTTPS://Api.Example.test:443/ ', 'http://bücher.test:80']
  for (const url of ['https://api.example.test/a', 'https://API.example.test:443', 'http://xn--bcher-kva.test/']) {
    assert.equal((await get(url, { allowedOrigins })).body, 'ok')
  }
  for (const url of [
    'http://api.example.test',
    'https://api.example.test:444',
    'https://api.example.test.other.test',
  ]) {
    await assert.rejects(get(url, { allowedOrigins }), /not allowed\. Allowed: https:\/\/api\.example\.test, /)
  }
  await assert.rejects(get(site.url, { allowedOrigins: [] }), /Allowed: none/)
  assert.equal(fetch.mock.callCount(), 3)
})

test('what is not an origin is refused at construction', () => {
  for (const origin of [
    'example.test',
    'localhost:3000',
    'https://*.example.test',
    'https://example.test/v1',
    '*',
    5,
  ]) {
    for (const make of [makeHttpRequest, makeWebFetch]) {
      assert.throws(() => make({ allowedOrigins: [origin] }), /"allowedOrigins\[0\]" must be an origin such as/)
    }
  }
})

test('only whole web URLs with no password are fetched', async () => {
  for (const url of ['/path', 'data:text/plain,hi']) await assert.rejects(get(url), /starts with http/)
  await assert.rejects(get(site.url.replace('//', '//me:secret@')), ({ message }) => !message.includes('secret'))
  assert.equal(site.requests.length, 0)
})

test('a redirect does not get round the list', async () => {
  const allowedOrigins = [site.url]
  for (const status of [301, 302, 303, 307, 308]) {
    const url = site.at({ status, to: site.at({ status, to: other.url.replace('http:', '') }) })
    for (const fetch of [get, read]) await assert.rejects(fetch(url, { allowedOrigins }), /redirects to .* not allowed/)
  }
  assert.equal(other.requests.length, 0)
  await assert.rejects(get(`${site.url}/loop`, { allowedOrigins }), /More than 20 redirects/)
})

test('a redirect within the list is followed as fetch would, and keys stay with their origin', async () => {
  const input = { method: 'POST', body: 'data', headers: { 'X-Api-Key': 'dummy', Accept: 'text/plain' } }
  for (const status of [302, 303, 307]) {
    await get(site.at({ status, to: other.url }), { allowedOrigins: [site.url, other.url] }, input)
  }
  assert.deepEqual(
    other.requests.map(({ method, body, headers }) => [method, body, headers.accept, headers['x-api-key']].join()),
    ['GET,,text/plain,', 'GET,,text/plain,', 'POST,data,text/plain,'],
  )
})

test('a body that is too long, cut off or too slow is an error, and its connection is closed', async () => {
  for (const fetch of [get, read]) {
    await assert.rejects(fetch(`${site.url}/endless`), /answered 200, but its body is over the limit of \d+ bytes/)
    await assert.rejects(fetch(`${site.url}/cut`), /was cut off/)
  }
  await assert.rejects(get(site.at({ status: 500 }, '/endless')), /HTTP 500/)
  await assert.rejects(get(`${site.url}/hang`, {}, { timeout: 0.05 }), /Timed out after 0.05 seconds/)
  const post = httpRequest.invoke({ method: 'POST', url: `${site.url}/hang`, timeout: 0.05 })
  await assert.rejects(post, /Timed out.*may still have acted/)
  assert.equal((await get(site.url, { maxBytes: 5 })).body, 'hello')
  await Promise.all(site.requests.map(({ closed }) => closed))
})

test("a POST that gets a 5xx may have had its effect, as a gateway's timeout hides", async () => {
  const send = (method, status) => httpRequest.invoke({ method, url: site.at({ status }) })
  await assert.rejects(send('POST', 504), /HTTP 504.*may still have acted/)
  await assert.rejects(send('POST', 400), /HTTP 400(?!.*acted)/)
  await assert.rejects(send('GET', 504), /HTTP 504(?!.*acted)/)
})

test('a cancel ends the request', async () => {
  for (const tool of [httpRequest, webFetch]) {
    const input = { method: 'GET', url: `${site.url}/hang`, prompt: 'What?', timeout: 1e9 }
    const agent = agentOf(belay, [call(tool.name, input)], { tools: [tool] })
    const [hung, run] = [site.hung(), agent.invoke('Go')]
    const { closed } = await hung
    agent.cancel()
    assert.equal((await run).stopReason, 'cancelled')
    await closed
  }
})

test('text is read in its own encoding, and other files are refused', async () => {
  const pages = [
    { type: 'text/plain; charset=ISO-8859-1', body: 'caf\xe9' },
    { type: 'text/html', body: '<meta charset="windows-1252"><p>caf\xe9' },
    { type: 'text/plain; charset=latin1', body: '\xef\xbb\xbfcaf\xc3\xa9' },
    { type: 'text/plain', body: '\xff\xfec\0a\0f\0\xe9\0' },
    { type: 'text/plain; charset=unheard-of', body: 'caf\xc3\xa9' },
  ]
  for (const page of pages) assert.equal(await read(site.at(page)), 'café')
  await assert.rejects(read(site.at({ type: 'application/pdf' })), /is not text, but application\/pdf/)
})

test('a page becomes Markdown', async (t) => {
  const html = `<!DOCTYPE html><title>Tea &amp; cake</title><style>p { color: red }</style>
    <script>if (a < b) write('<p>no</p>')</script><!-- <p>no</p> --><svg><svg/><title>no</title></svg>
    <H2>Menu</H2><p title="a > b">A <b>big </b>caf&eacute;, 1 < 2 &#x1F370;<i></i>
    <a href="../a?b=1&amp;c">here</a> <a href="javascript:no()">there</a><br><img src="data:image/png,no" alt="Logo">
    <ol><li>One<ul><li>Inner</ul><li><p>Two</ol><pre><code>a  &lt; b\r\n c</code></pre>
    <table><tr><th>A<th>B<tr><td>1<td>2</table>`
  assert.equal(
    await markdown(t, html),
    `# Tea & cake\n\n## Menu\n\nA **big** café, 1 < 2 🍰 [here](${site.url}/a?b=1&c) there\nLogo\n\n1. One\n   - Inner\n\n` +
      '2. Two\n\n```\na  < b\n c\n```\n\n| A | B\n| 1 | 2',
  )
})

test('broken markup of any size is read to its end', async (t) => {
  for (const piece of ['<', '<a b="', '<a ', '<!--', '<ul><li>', '<script>', '&#', ' ', '<b>']) {
    assert.match(await markdown(t, `start${piece.repeat(100_000)}`), /^start/)
  }
})

test('half an answer about a page is an error', async () => {
  const replies = [call('web_fetch', { url: site.url, prompt: 'What?' }), reply('contentFiltered', text('It is'))]
  const agent = agentOf(belay, replies, { tools: [webFetch] })
  await agent.invoke('Go')
  assert.match(resultsOf(agent)[0].content[0].text, /^Error: .*"contentFiltered"/)
})

test('a POST that was redirected may have had its effect, whatever becomes of the redirect', async () => {
  const listed = { allowedOrigins: [site.url] }
  for (const [to, options] of [
    [site.at({ status: 404 }), {}],
    [site.at({ status: 404 }), listed],
    [other.url, listed],
    [`${site.url}/loop`, listed],
  ]) {
    await assert.rejects(
      get(site.at({ status: 303, to }), options, { method: 'POST' }),
      /may still have acted on the request\.$/,
    )
  }
})
