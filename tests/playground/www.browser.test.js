// Clicks through the playground. The faults that take seconds, and each provider's form, are in www.ci.js.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { get } from 'node:http'
import { test } from 'node:test'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, resetAfter, send, sendJson } from '../../test-support/server.js'
import { calculate } from '../../www/calculator.js'
import {
  inject,
  openPlayground,
  openWithServer,
  PREAMBLE,
  press,
  running,
  say,
  timeline,
  transcript,
  untilStatus,
} from './page.js'

test('works at once with no key, says that its replies are scripted, and runs tools', async (t) => {
  const page = await openPlayground(t, { url: running.asShipped.url, timezoneId: 'UTC' })
  assert.ok(await page.getByText('The replies are scripted').isVisible())
  await page.clock.setFixedTime('2030-03-04T05:06:07Z')
  await press(page, 'Run two tools')

  const [, calls, answer] = await transcript(page, 3)
  assert.ok(calls.startsWith(PREAMBLE))
  assert.match(
    calls,
    /get_time \| Done .*calculate \| Done \| {"expression":"12 \* \(3 \+ 4\)"} \| 12 \* \(3 \+ 4\) = 84$/,
  )
  assert.match(answer, /^The tool says: .*4 March 2030.*05:06:07 UTC \| The tool says: 12 \* \(3 \+ 4\) = 84$/)

  await say(page, '1 / 0')
  assert.match((await transcript(page, 6))[4], /calculate \| Failed .*not a finite number/)
  assert.deepEqual(await timeline(page), ['Model call: answered', 'calculate: failed', 'Model call: answered'])
})

test('each quick fault strikes once, and the run recovers with one answer and one tool call', async (t) => {
  const page = await openPlayground(t)
  let count = 0
  for (const [fault, cause] of [
    ['Drop', /connection dropped/],
    ['Cut', /cut short/],
    ['503', /HTTP 503/],
  ]) {
    await inject(page, fault)
    await say(page, '6 × 7')
    count += 3
    assert.deepEqual((await transcript(page, count)).slice(count - 2), [
      `${PREAMBLE} | calculate | Done | {"expression":"6 × 7"} | 6 × 7 = 42`,
      'The tool says: 6 × 7 = 42',
    ])
    const [first, ...rest] = await timeline(page)
    assert.match(first, cause)
    assert.deepEqual(rest, ['Wait: backing off', 'Attempt 2: answered', 'calculate: done', 'Model call: answered'])
    assert.equal(await page.getByRole('status').innerText(), 'Recovered from 1 failed attempt')
  }
})

test('an approval outlasts a reload, and can be answered by keyboard alone', async (t) => {
  const page = await openPlayground(t)
  await press(page, 'Approve a tool')
  const paused = await transcript(page, 2, 'paused')
  assert.match(paused[1], /save_note \| Needs approval \| {"text":"buy a new rope"}$/)
  assert.deepEqual(await timeline(page), ['Model call: answered', 'Paused: for save_note'])

  await page.reload()
  assert.deepEqual(await transcript(page, 2, 'paused'), paused)
  // The first Enter is a stray one.
  for (const key of ['Enter', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  assert.match((await transcript(page, 3)).join(), /save_note \| Denied .*You said no/)

  await page.keyboard.type('Remember to coil it\n')
  await untilStatus(page, 'paused')
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key)
  assert.equal((await transcript(page, 6))[5], 'The tool says: Saved as note 1.')
  assert.deepEqual(await page.locator('#notes li').allInnerTexts(), ['coil it'])
})

test('a run carries on after a reload in mid-answer, and a new chat starts empty', async (t) => {
  const page = await openPlayground(t)
  await Promise.all([page.waitForEvent('load'), press(page, 'Reload the page')])
  const lines = await transcript(page, 2)
  assert.equal(lines.length, 2)
  assert.match(lines[1], /^To belay is .*await agent\.invoke\('What is belaying\?'\)$/)
  assert.deepEqual(await timeline(page), ['Model call: answered'])
  assert.equal(await page.locator('article li strong').count(), 3)

  await press(page, 'New chat')
  await page.locator('#welcome').waitFor()
  await page.reload()
  await untilStatus(page, 'idle')
  assert.equal(await page.locator('article').count(), 0)
})

test('a half answer is taken back by a retry, and kept and marked by Stop or Escape', async (t) => {
  let cut
  const seen = new Promise((resolve) => (cut = resolve))
  const { page } = await openWithServer(
    t,
    resetAfter(chat, [chat.chunk({ content: 'Half an' })], seen),
    holdAfter(chat, [chat.chunk({ content: 'Once upon' })]),
    holdAfter(chat, [chat.chunk({ content: 'Long ago' })]),
  )
  await say(page, 'A story')
  await page.getByText('Half an', { exact: true }).waitFor()
  cut()
  await page.getByText('Once upon').waitFor()
  await page.keyboard.type('Another')
  await press(page, 'Stop')
  await untilStatus(page, 'idle')
  // What was typed during the run is still in the box.
  await page.keyboard.press('Enter')
  await page.getByText('Long ago').waitFor()
  await page.keyboard.press('Escape')

  assert.deepEqual(await transcript(page, 4), ['A story', 'Once upon | Stopped', 'Another', 'Long ago | Stopped'])
})

test('markup from the user, the model, a tool and an error stays text, and no image is loaded', async (t) => {
  const markup = '<img src=x><b>bold</b>'
  const markdown = `${markup}\n\n![a chart](/chart.png) [click](javascript:alert(1)) [docs](/docs)\n\n| A |\n| - |\n| 1 |`
  const calls = [{ name: 'get_time', input: { timeZone: markup } }]
  const reply = chat.reply({ reasoning: { text: markup }, deltas: [...markdown], calls })
  const { page } = await openWithServer(t, send(chat, reply), sendJson(400, { error: { message: markup } }))
  await say(page, markup)
  await transcript(page, 2, 'failed')

  for (const place of ['.user', '.reasoning', '.markdown', '.input', '.output', '#status']) {
    assert.ok((await page.locator(place).textContent()).includes(markup), place)
  }
  assert.equal(await page.locator(':is(main, aside) :is(img, b)').count(), 0)
  assert.deepEqual(
    await page.locator('article a').evaluateAll((links) => links.map((a) => [a.text, a.pathname, a.target, a.rel])),
    [
      ['Image: a chart', '/chart.png', '_blank', 'noreferrer'],
      ['docs', '/docs', '_blank', 'noreferrer'],
    ],
  )
  assert.equal(await page.getByRole('cell').last().innerText(), '1')
})

test('a key goes to the chosen server and into no storage, URL or message, so a reload asks for it', async (t) => {
  const refusal = sendJson(401, { error: { message: 'Bad key: dummy-key' } })
  const { page, server } = await openWithServer(t, refusal, send(chat, chat.textReply('Hi.')))
  await say(page, 'Hello')
  await untilStatus(page, 'failed')
  assert.match(await page.getByRole('status').innerText(), /^ModelAuthError\n.*Bad key/)
  assert.ok(await page.getByText('Break CORS').isHidden())
  assert.ok(await page.getByText('The replies are scripted').isHidden())

  const stored = JSON.stringify(await page.context().storageState({ indexedDB: true }))
  assert.match(stored, /test-model/)
  const bytes = await page.evaluate(async () => {
    const storage = new (await import('belay-agents/storage')).IndexedDbStorage()
    const values = await Promise.all((await storage.list('')).map((key) => storage.read(key)))
    return new Blob(values).text()
  })
  assert.match(bytes, /Hello/)
  const elsewhere = await page.evaluate(() => [
    JSON.stringify(sessionStorage),
    location.href,
    document.body.textContent,
    document.getElementById('inspector').recorder.export(),
  ])
  assert.doesNotMatch([stored, bytes, ...elsewhere].join(), /dummy-key/)

  await page.reload()
  await untilStatus(page, 'unfinished')
  assert.match(await page.getByRole('alert').innerText(), /Keys are never stored/)
  await page.keyboard.type('other-dummy-key\n')
  await press(page, 'Resume')
  assert.deepEqual(await transcript(page, 2), ['Hello', 'Hi.'])
  assert.deepEqual(
    server.requests.map(({ path, headers, json }) => [path, headers.authorization, json.model]),
    ['dummy-key', 'other-dummy-key'].map((key) => ['/v1/chat/completions', `Bearer ${key}`, 'test-model']),
  )
})

test('nothing overflows a phone’s screen, whose faults are in a drawer, in dark mode', async (t) => {
  const page = await openPlayground(t, { viewport: { width: 320, height: 600 }, colorScheme: 'dark' })
  assert.ok(await page.getByText('Inject a fault').isHidden())
  await say(page, `${'1+'.repeat(60)}1`)
  await transcript(page, 3)
  await press(page, 'Faults and timeline')
  await press(page, 'Ask a test question')
  await transcript(page, 5)

  const overflows = (nodes) => nodes.map((node) => node.scrollWidth - node.clientWidth)
  assert.deepEqual(await page.locator('html, header, aside, #scroller').evaluateAll(overflows), [0, 0, 0, 0])
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(23, 22, 20)')
})

test('the server gives out the page and the package, and nothing else of the repository', async () => {
  const statusOf = async (path) => {
    // Unlike fetch, this sends the path as it is written.
    const [response] = await once(get(running.asShipped.url, { path }), 'response')
    return response.resume().statusCode
  }
  for (const path of ['/', '/main.js?v=1', '/pkg/entries/index.js']) assert.equal(await statusOf(path), 200, path)
  for (const path of ['/package.json', '/.git/config', '/scripts/start.js', '/pkg/../../scripts/start.js', '/pkg/']) {
    assert.equal(await statusOf(path), 404, path)
  }
})

test('the stand-in refuses a request that it cannot read', async () => {
  const response = await fetch(`${running.playground.url}/stand-in/none/model/any/converse-stream`, {
    method: 'POST',
    body: '{',
  })
  assert.equal(response.status, 400)
  assert.match((await response.json()).message, /cannot read this request/)
})

test('the calculator follows precedence, and refuses what is not arithmetic', () => {
  const values = { '2+3*4': 14, '8/4/2': 1, '1-2-3': -4, '-2^2': -4, '2^3^2': 512, '2^-1': 0.5, '.1 + 0.2': 0.3 }
  for (const [expression, value] of Object.entries(values))
    assert.equal(calculate(expression), String(value), expression)

  assert.throws(() => calculate('alert(1)'), /Unexpected "a"/)
  assert.throws(() => calculate('1,000 + 1'), /Unexpected ","/)
  assert.throws(() => calculate('(1 + 2'), /ends too soon/)
  assert.throws(() => calculate('('.repeat(501)), /longer than 500/)
})
