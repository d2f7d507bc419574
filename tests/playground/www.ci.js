// The parts of the playground that are too slow for `npm test`.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as anthropic from '../../test-support/providers/anthropic-wire.js'
import * as bedrock from '../../test-support/providers/bedrock-wire.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import * as google from '../../test-support/providers/google-wire.js'
import * as responses from '../../test-support/providers/responses-wire.js'
import { chooseModel, inject, openPlayground, press, say, timeline, transcript, untilStatus } from './page.js'

test('a 429 is waited out for as long as the server asks, with a countdown', async (t) => {
  const page = await openPlayground(t)
  await inject(page, '429')
  // Watched from inside the page, since a slow machine could look too late.
  await page.evaluate(() => {
    const status = document.getElementById('status')
    globalThis.shown = []
    new MutationObserver(() => shown.push(status.textContent)).observe(status, { childList: true })
  })
  await press(page, 'Ask a test question')
  await transcript(page, 2)
  assert.deepEqual(await timeline(page), ['Model call: HTTP 429', 'Wait: as the server asked', 'Attempt 2: answered'])
  assert.match((await page.evaluate(() => shown)).join(), /Attempt 1 failed\. Trying again in \d\.\d s.*HTTP 429/)
})

test('an outage is survived', async (t) => {
  const page = await openPlayground(t)
  await inject(page, 'Outage')
  await press(page, 'Ask a test question')
  assert.equal((await transcript(page, 2)).length, 2)
  assert.match((await timeline(page)).join(), /^Model call: no response,Wait: backing off,.*Attempt \d: answered$/)
})

test('CORS is diagnosed, and trying again works', async (t) => {
  const page = await openPlayground(t)
  await press(page, 'Break CORS')
  await untilStatus(page, 'failed')
  assert.match(await page.getByRole('status').innerText(), /^ModelNetworkError: cors\n.*Probably CORS is not set up/)
  assert.match((await timeline(page)).at(-1), /^Attempt \d: no response: cors$/)
  await press(page, 'Try again')
  assert.match((await transcript(page, 2))[1], /^To belay is/)
})

const KEY = { 'API key': 'dummy-key' }
const ACCESS_KEYS = { Region: 'eu-west-1', 'Access key ID': 'AKIDDUMMY', 'Secret access key': 'dummy-secret' }
const BEARER = /authorization,Bearer dummy-key/

const PROVIDERS = [
  ['Amazon Bedrock, with an API key', KEY, bedrock, 'https://bedrock-runtime.us-west-2.amazonaws.com/model/', BEARER],
  [
    'Amazon Bedrock, with access keys',
    ACCESS_KEYS,
    bedrock,
    'https://bedrock-runtime.eu-west-1.',
    /Credential=AKIDDUMMY/,
  ],
  ['Anthropic', KEY, anthropic, 'https://api.anthropic.com/v1/messages', /x-api-key,dummy-key/],
  ['Google Gemini', KEY, google, 'https://generativelanguage.googleapis.com/', /x-goog-api-key,dummy-key/],
  ['OpenAI', KEY, responses, 'https://api.openai.com/v1/responses', BEARER],
  ['Ollama', KEY, chat, 'http://localhost:11434/v1/chat/completions', BEARER],
  ['LM Studio', KEY, chat, 'http://localhost:1234/v1/chat/completions', BEARER],
  ['llama.cpp', KEY, chat, 'http://localhost:8080/v1/chat/completions', BEARER],
  ['vLLM', KEY, chat, 'http://localhost:8000/v1/chat/completions', BEARER],
]

test('one conversation goes on through every provider, each at its own address', async (t) => {
  const page = await openPlayground(t)
  for (const [n, [provider, fields, wire, url, credentials]] of PROVIDERS.entries()) {
    const body = [...Buffer.concat(wire.textReply(`From ${provider}`).map((piece) => Buffer.from(piece)))]
    await page.evaluate(stubFetch, { body, contentType: wire.contentType })
    await chooseModel(page, provider, fields)
    await say(page, 'Hello')

    assert.equal((await transcript(page, 2 * n + 2)).at(-1), `From ${provider}`)
    const request = await page.evaluate(() => globalThis.lastRequest)
    assert.ok(request.url.startsWith(url), request.url)
    assert.match(request.headers, credentials)
  }
})

/** Runs in the page. No request leaves it afterwards. */
function stubFetch({ body, contentType }) {
  globalThis.fetch = async (...args) => {
    const { url, headers } = new Request(...args)
    globalThis.lastRequest = { url, headers: [...headers].join() }
    return new Response(new Uint8Array(body), { headers: { 'content-type': contentType } })
  }
}

test('a bad setting is named, the form keeps what was typed, and another provider does not get the key', async (t) => {
  const page = await openPlayground(t)
  await chooseModel(page, 'OpenAI-compatible server', { 'Base URL': 'localhost:1234/v1', 'Model ID': 'test', ...KEY })
  assert.match(await page.getByRole('alert').innerText(), /^Base URL .*localhost:1234\/v1/)
  assert.equal(await page.getByLabel('Base URL').inputValue(), 'localhost:1234/v1')
  assert.equal(await page.locator('#model-name').innerText(), 'Scripted stand-in')

  await page.getByLabel('Provider').selectOption({ label: 'Ollama' })
  assert.equal(await page.getByLabel('API key (optional)').inputValue(), '')
})

test('a reload keeps a choice that has no key, and not a URL that may hold one', async (t) => {
  const page = await openPlayground(t)
  const choose = (url) => chooseModel(page, 'OpenAI-compatible server', { 'Base URL': url, 'Model ID': 'mine' })
  // Nothing is sent to either.
  await choose('/llm')
  await page.reload()
  await untilStatus(page, 'idle')
  assert.equal(await page.locator('#model-name').innerText(), 'mine')

  await choose('/llm?key=dummy-key')
  await page.reload()
  await untilStatus(page, 'idle')
  assert.equal(await page.getByLabel('Base URL').inputValue(), '')
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /dummy-key/)
})

test('each refused setting is called by its label, and gets the focus', async (t) => {
  const page = await openPlayground(t)
  // Nothing is sent.
  for (const [provider, fields, label] of [
    ['Amazon Bedrock, with an API key', { ...KEY, Region: 'us west' }, 'Region'],
    ['Anthropic', { 'API key': 'dummy…key' }, 'API key'],
    ['Anthropic', { 'API key': ' ' }, 'API key'],
    ['Google Gemini', { ...KEY, 'Model ID': ' ' }, 'Model ID'],
    ['Ollama', { 'API key': 'dummy…key' }, 'API key'],
    ['Amazon Bedrock, with access keys', { ...ACCESS_KEYS, 'Access key ID': 'dummy…' }, 'Access key ID'],
    ['Amazon Bedrock, with access keys', { ...ACCESS_KEYS, 'Secret access key': ' ' }, 'Secret access key'],
  ]) {
    await chooseModel(page, provider, fields)
    const message = await page.locator('#settings-error').innerText()
    assert.ok(message.startsWith(`${label} `), message)
    assert.doesNotMatch(message, /option|Model:|clientConfig|dummy/)
    assert.ok((await page.locator('label:has(:focus[aria-invalid=true])').innerText()).startsWith(label))
    await press(page, 'Cancel')
  }
  await page.locator('#change-model').click()
  assert.equal(await page.getByLabel('Provider').inputValue(), 'standIn')
  assert.ok(await page.locator('#settings-error').isHidden())
})

test('a key that was declined, by Cancel or Escape, is not asked for again', async (t) => {
  const page = await openPlayground(t)
  for (const cancel of [() => press(page, 'Cancel'), () => page.keyboard.press('Escape')]) {
    await chooseModel(page, 'OpenAI-compatible server', { 'Base URL': '/llm', 'Model ID': 'mine', ...KEY })
    await page.reload()
    await page.getByText('Keys are never stored').waitFor()
    await cancel()
    await page.reload()
    await untilStatus(page, 'idle')
    assert.ok(await page.locator('#settings').isHidden())
    assert.equal(await page.locator('#model-name').innerText(), 'Scripted stand-in')
  }
})
