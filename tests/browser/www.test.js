// Clicks through the playground, served as `npm start` serves it.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { get } from 'node:http'
import { after, before, test } from 'node:test'
import { startPlayground } from '../../scripts/playground/server.js'
import { calculate } from '../../www/calculator.js'
import * as bedrock from '../support/bedrock-wire.js'
import { startBrowser } from '../support/browser.js'
import * as chat from '../support/chat-wire.js'
import { holdAfter, inTurn, resetAfter, send, sendJson, startServer } from '../support/server.js'

const PREAMBLE = 'I should not guess at that, so I will ask the tools in your page.'

let browser
let playground
before(async () => {
  playground = await startPlayground()
  browser = await startBrowser()
})
after(() => Promise.all([browser?.close(), playground?.close()]))

async function openPlayground(t, options) {
  const page = await browser.newPage({ url: playground.url, ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  t.after(async () => {
    await page.close()
    assert.deepEqual(errors, [])
  })
  return page
}

async function chooseModel(page, provider, fields) {
  await page.locator('#change-model').click()
  await page.getByLabel('Provider').selectOption({ label: provider })
  for (const [label, value] of Object.entries(fields)) {
    await page.locator('fieldset:visible').getByLabel(label).fill(value)
  }
  await page.getByRole('button', { name: 'Use this model' }).click()
}

/** Opens the playground and points it at a Chat Completions server that gives these responses. */
async function openWithServer(t, ...responders) {
  const server = await startServer(inTurn(...responders))
  t.after(() => server.close())
  const page = await openPlayground(t)
  const fields = { 'Base URL': ` ${server.url}/v1/ `, 'Model ID': 'test-model', 'API key': 'dummy-key' }
  await chooseModel(page, 'OpenAI-compatible server', fields)
  return { page, server }
}

async function say(page, text) {
  await page.getByLabel('Message').fill(text)
  await page.keyboard.press('Enter')
}

/** Waits for the run to end, and returns each entry of the transcript as `[kind, text]`. */
async function finishedTranscript(page) {
  await page.locator('#transcript[aria-busy=false]').waitFor()
  const entries = page.locator('#transcript .entry')
  const kinds = await entries.evaluateAll((nodes) => nodes.map((node) => node.classList[1]))
  return (await entries.allInnerTexts()).map((text, n) => [kinds[n], text])
}

test('works at once with no key, and says that its replies are scripted', async (t) => {
  const page = await openPlayground(t)
  assert.ok(await page.getByText('The replies are scripted').isVisible())
  await page.getByRole('button', { name: 'What is 12 * (3 + 4)?' }).click()

  assert.deepEqual(await finishedTranscript(page), [
    ['user', 'What is 12 * (3 + 4)?'],
    ['assistant', PREAMBLE],
    ['tool', 'calculate({"expression":"12 * (3 + 4)"})\n12 * (3 + 4) = 84'],
    ['assistant', 'The tool says: 12 * (3 + 4) = 84'],
  ])
  assert.ok(await page.getByRole('button', { name: 'Scripted stand-in' }).isVisible())
})

test('tells the time by the page’s clock, and reports a tool that fails', async (t) => {
  const page = await openPlayground(t, { timezoneId: 'UTC' })
  await page.clock.setFixedTime('2030-03-04T05:06:07Z')
  await say(page, 'The time, and 1 / 0')

  const [, answer] = (await finishedTranscript(page)).at(-1)
  assert.match(answer, /^The tool says: .*4 March 2030.*05:06:07 UTC\nThat did not work\..*not a finite number/)
})

test('the switch drops one connection, and the run recovers with one answer and one tool call', async (t) => {
  const page = await openPlayground(t)
  const failures = []
  page.on('requestfailed', (request) => failures.push(request.failure().errorText))
  await page.getByLabel('Drop the next connection').check()
  await say(page, '6 × 7')

  const entries = await finishedTranscript(page)
  assert.deepEqual(
    entries.map(([kind]) => kind),
    ['user', 'retry', 'assistant', 'tool', 'assistant'],
  )
  assert.match(entries[1][1], /^Attempt 1 failed\. Retrying after 0\.\d s\nModelNetworkError: /)
  assert.equal(entries[2][1], PREAMBLE)
  assert.equal(entries[4][1], 'The tool says: 6 × 7 = 42')
  assert.equal(failures[0], 'net::ERR_CONNECTION_RESET')
  assert.equal(await page.getByLabel('Drop the next connection').isChecked(), false)
})

test('a half answer that was on screen is taken back by the retry', async (t) => {
  let cut
  const seen = new Promise((resolve) => {
    cut = resolve
  })
  const half = resetAfter(chat, [chat.chunk({ content: 'Half an' })], seen)
  const { page } = await openWithServer(t, half, send(chat, chat.textReply('A whole answer.')))
  await say(page, 'Hello')
  await page.getByText('Half an').waitFor()
  cut()

  const [, retry, ...rest] = await finishedTranscript(page)
  assert.match(retry[1], /The half answer was discarded\.$/)
  assert.deepEqual(rest, [['assistant', 'A whole answer.']])
})

for (const [how, stop] of [
  ['Stop', (page) => page.getByRole('button', { name: 'Stop' }).click()],
  ['Escape', (page) => page.keyboard.press('Escape')],
]) {
  test(`${how} ends a run and marks its text as unfinished, and the chat goes on`, async (t) => {
    const endless = holdAfter(chat, [chat.chunk({ content: 'Once upon' })])
    const { page } = await openWithServer(t, endless, send(chat, chat.textReply('Hi.')))
    await say(page, 'A story')
    await page.getByText('Once upon').waitFor()
    await say(page, 'Hello')
    await stop(page)
    await finishedTranscript(page)
    // What was typed during the run is still in the box.
    await page.keyboard.press('Enter')

    assert.deepEqual(await finishedTranscript(page), [
      ['user', 'A story'],
      ['assistant', 'Once upon… (unfinished)'],
      ['stopped', 'Stopped'],
      ['user', 'Hello'],
      ['assistant', 'Hi.'],
    ])
  })
}

test('markup from the user, the model, a tool and an error stays text', async (t) => {
  const markup = '<img src=x><b>bold</b>'
  const call = chat.reply({ deltas: [markup], calls: [{ name: 'get_time', input: { timeZone: markup } }] })
  const { page } = await openWithServer(t, send(chat, call), sendJson(400, { error: { message: markup } }))
  await say(page, markup)

  const entries = await finishedTranscript(page)
  assert.deepEqual(
    entries.map(([kind, text]) => [kind, text.includes(markup)]),
    ['user', 'assistant', 'tool', 'failure'].map((kind) => [kind, true]),
  )
  assert.equal(await page.locator('#transcript :is(img, b)').count(), 0)
})

test('the key goes to the chosen server, and into no storage, URL or message', async (t) => {
  const { page, server } = await openWithServer(t, sendJson(401, { error: { message: 'Bad key: dummy-key' } }))
  await say(page, 'Hello')

  const [, [kind, text]] = await finishedTranscript(page)
  assert.equal(kind, 'failure')
  assert.match(text, /^ModelAuthError\n.*Bad key/)
  assert.doesNotMatch(text, /dummy-key/)
  assert.deepEqual(
    server.requests.map(({ path, headers, json }) => [path, headers.authorization, json.model]),
    [['/v1/chat/completions', 'Bearer dummy-key', 'test-model']],
  )
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] })
  assert.equal(await page.evaluate(() => sessionStorage.length), 0)
  assert.equal(page.url(), `${playground.url}/`)
  assert.ok(await page.getByLabel('Drop the next connection').isHidden())
})

for (const [provider, keys, authorization] of [
  ['Amazon Bedrock, with an API key', { 'API key': 'dummy-key' }, /^Bearer dummy-key$/],
  [
    'Amazon Bedrock, with access keys',
    { 'Access key ID': 'AKIDDUMMY', 'Secret access key': 'dummy-secret' },
    /^AWS4-HMAC-SHA256 Credential=AKIDDUMMY\/\d{8}\/eu-west-1\/bedrock\//,
  ],
]) {
  test(`the form sets up ${provider}`, async (t) => {
    const page = await openPlayground(t)
    const body = [...Buffer.concat(bedrock.textReply('Hi.'))]
    await page.evaluate(stubFetch, { body, contentType: bedrock.contentType })
    await chooseModel(page, provider, { Region: 'eu-west-1', 'Model ID': 'test-model', ...keys })
    await say(page, 'Hello')

    assert.deepEqual((await finishedTranscript(page)).at(-1), ['assistant', 'Hi.'])
    const request = await page.evaluate(() => globalThis.lastRequest)
    assert.equal(request.url, 'https://bedrock-runtime.eu-west-1.amazonaws.com/model/test-model/converse-stream')
    assert.match(request.authorization, authorization)
  })
}

/** Runs in the page. */
function stubFetch({ body, contentType }) {
  globalThis.fetch = async (...args) => {
    const { url, headers } = new Request(...args)
    globalThis.lastRequest = { url, authorization: headers.get('authorization') }
    return new Response(new Uint8Array(body), { headers: { 'content-type': contentType } })
  }
}

test('a bad setting is named, and the form keeps what was typed', async (t) => {
  const page = await openPlayground(t)
  const fields = { 'Base URL': 'localhost:1234/v1', 'Model ID': 'test-model', 'API key': 'dummy-key' }
  await chooseModel(page, 'OpenAI-compatible server', fields)

  assert.match(await page.getByRole('alert').innerText(), /localhost:1234\/v1/)
  assert.equal(await page.getByLabel('Base URL').inputValue(), 'localhost:1234/v1')
  assert.equal(await page.locator('#model-name').innerText(), 'Scripted stand-in')
})

test('nothing overflows a phone’s screen', async (t) => {
  const page = await openPlayground(t, { viewport: { width: 320, height: 600 } })
  await say(page, `${'1+'.repeat(60)}1`)
  await finishedTranscript(page)

  const widths = await page.locator('html, main').evaluateAll((nodes) => nodes.map((node) => node.scrollWidth))
  assert.deepEqual(widths, [320, 320])
})

test('the server gives out the page and the package, and nothing else of the repository', async () => {
  const statusOf = async (path) => {
    // Unlike fetch, this sends the path as it is written.
    const [response] = await once(get(playground.url, { path }), 'response')
    return response.resume().statusCode
  }
  for (const path of ['/', '/main.js?v=1', '/pkg/index.js']) assert.equal(await statusOf(path), 200, path)
  for (const path of ['/package.json', '/.git/config', '/scripts/start.js', '/pkg/../../scripts/start.js', '/pkg/']) {
    assert.equal(await statusOf(path), 404, path)
  }
})

test('the stand-in refuses a request that it cannot read', async () => {
  const response = await fetch(`${playground.url}/stand-in/model/any/converse-stream`, { method: 'POST', body: '{' })
  assert.equal(response.status, 400)
  assert.match((await response.json()).message, /cannot read this request/)
})

test('the calculator follows precedence, and refuses what is not arithmetic', () => {
  const values = { '2+3*4': 14, '8/4/2': 1, '1-2-3': -4, '-2^2': -4, '2^3^2': 512, '2^-1': 0.5, '.1 + 0.2': 0.3 }
  for (const [expression, value] of Object.entries(values)) assert.equal(calculate(expression), value, expression)

  assert.throws(() => calculate('alert(1)'), /Unexpected "a"/)
  assert.throws(() => calculate('1,000 + 1'), /Unexpected ","/)
  assert.throws(() => calculate('(1 + 2'), /ends too soon/)
  assert.throws(() => calculate('('.repeat(501)), /longer than 500/)
})
