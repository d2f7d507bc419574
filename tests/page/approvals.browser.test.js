import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { listen } from '../../scripts/lib/http.js'
import { startBrowser } from '../../test-support/browser.js'
import { openSite } from './site.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const open = (t, html, options) => openSite(t, browser, { '/': html }, options)
const row = (name) =>
  `<li><span>${name}</span> <button id="${name}" onclick="this.parentNode.remove()">Delete</button></li>`
const PAY = `<form action="/pay" onsubmit="event.preventDefault(); window.paid = true"><p id="total">Total 5</p>
  <input id="sum" aria-label="Sum" value="5"><input id="payee" type="hidden" value="a"><input id="word" type="password" aria-label="Password">
  <span role="timer" id="clock">9</span><button id="pay">Pay</button></form>`

test('a click, a key and a navigation ask in plain words, and a no does nothing', async (t) => {
  const { call, answer, highlighted, page, url, requests } = await open(t, `${PAY}<a href="/next">Next</a>`)
  assert.match(await call('fill', { on: 'Sum', value: '6' }), /^success/)
  assert.equal(await call('click', { on: 'Pay' }), 'asks: Click the button "Pay", which submits its form?')
  assert.deepEqual(await highlighted(), ['pay'])
  assert.equal(await page.evaluate(async () => (await ready).agent.pendingInterrupts[0].toolName), 'page_click')
  assert.match(await answer(false, { reason: 'Too much' }), /^error: .*DENIED.*Too much/s)
  assert.deepEqual(await highlighted(), [])
  for (const [name, input, words] of [
    ['press', { on: 'Sum', key: 'Enter' }, 'Press Enter on the textbox "Sum", which submits its form'],
    ['click', { on: 'Next' }, `Click the link "Next", which leads to ${url}/next`],
    ['navigate', { url: ' /next?q=1\n' }, `Go to ${url}/next?q=1`],
  ]) {
    assert.equal(await call(name, input), `asks: ${words}?`)
    assert.match(await answer('no'), /DENIED/)
  }
  assert.deepEqual([await page.evaluate(() => window.paid), requests], [undefined, ['GET /']])
})

test('a question outlasts a reload, and is about the same row though the rows have moved', async (t) => {
  const rows = ['Ann', 'Bob']
  const { call, answer, highlighted, page } = await open(t, () => `<ul>${rows.map(row).join('')}</ul>`)
  assert.equal(await call('click', { on: 'Delete', nth: 1 }), 'asks: Click the button "Delete" in "Bob Delete"?')
  rows.unshift('Cy')
  await page.reload()
  assert.deepEqual(await highlighted(), ['Bob'])
  assert.match(await answer(true), /^success/)
  assert.deepEqual(await page.locator('span').allTextContents(), ['Cy', 'Ann'])
})

test('a yes does not hold once its target has changed', async (t) => {
  const { call, answer, page } = await open(t, `${PAY}<ul>${row('Ann')}${row('Bob')}</ul>`)
  for (const [on, change] of [
    ['Pay', 'sum.value = 500'],
    ['Pay', 'payee.value = "b"'],
    ['Pay', 'total.textContent = "Total 500"'],
    ['Pay', 'pay.form.action = "/other"'],
    ['Pay', 'history.pushState(0, "", "?account=2")'],
    ['Pay', 'pay.textContent = "Pay all"'],
    ['Delete', 'Ann.previousElementSibling.textContent = "Dee"'],
  ]) {
    await call('click', { on })
    await page.evaluate(change)
    assert.match(await answer(true), /^error: .*the page has changed/, change)
  }
  await call('click', { on: 'Pay all' })
  await page.reload()
  assert.match(await answer(true), /^error: .*the page has changed/)
  assert.equal(await page.evaluate(() => window.paid), undefined)

  await call('click', { on: 'Pay' })
  await page.evaluate('word.value = "typed-later"; clock.textContent = 8; pay.replaceWith(pay.cloneNode(true))')
  assert.match(await answer(true), /^success/)
  assert.equal(await page.evaluate(() => window.paid), true)
})

test('an edited call is put to the person again', async (t) => {
  const { call, answer, ref } = await open(t, `<ul>${row('Ann')}${row('Bob')}</ul>`)
  await call('click', { on: 'Delete' })
  assert.match(await answer(true, { input: { ref: await ref('Delete', 1) } }), /^asks: .*Bob/)
  assert.match(await answer(true), /^success: .*Bob/)
})

test('a function decides for every action, and asks unless it gives false', async (t) => {
  const rule = `async ({ tool, element, submits }) => element.id === 'Ann' ? element.no.such : tool === 'page_fill' ? undefined : submits`
  const { call, answer } = await open(t, `${PAY}<ul>${row('Ann')}${row('Bob')}</ul>`, `{ needsApproval: ${rule} }`)
  assert.match(await call('click', { on: 'Delete', nth: 1 }), /^success/)
  for (const [name, input] of [
    ['click', { on: 'Delete' }],
    ['click', { on: 'Pay' }],
    ['fill', { on: 'Sum', value: '7' }],
  ]) {
    assert.match(await call(name, input), /^asks/)
    assert.match(await answer(true), /^success/)
  }
})

test('no action leads outside the allowed origins', async (t) => {
  const reached = []
  const other = await listen((request, response) => {
    reached.push(request.url)
    response.end('Elsewhere')
  })
  t.after(() => other.close())
  const away = other.url
  const html = `<a href="${away}">Link</a> <a href="${away}" target="_blank"><button>Tab</button></a> <a href="data:text/html,x">Data</a>
    <a href="javascript:document.title='ran'">Script</a> <a href="/" onclick="this.href = '${away}'">Swap</a>
    <form action="${away}"><input name="action" aria-label="Field"><button>Post</button></form>
    <form><button formaction="${away}">Override</button></form>
    <button onclick="location.href = '${away}'">Assign</button> <button onclick="window.open('${away}')">Open</button>
    <button onclick="document.forms[0].submit()">Submit</button> <a href="javascript:void(0)" onclick="this.append('!')">Inert</a>`
  const { turn, call, page, url } = await open(t, html, '{ needsApproval: false }')
  const results = await turn(
    ...'Link Tab Data Script Swap Post Override Assign Open Submit'.split(' ').map((on) => ['click', { on }]),
    ['press', { on: 'Field', key: 'Enter' }],
    ...[away, away.replace('http:', ''), `blob:${url}/x`, 'JavaScript:1+1'].map((url) => ['navigate', { url }]),
  )
  assert.equal(results.match(/^error: .*outside the allowed origins/gm).length, 15, results)
  assert.match(await call('click', { on: 'Inert' }), /^success: .*Inert!/s)
  assert.deepEqual([reached, page.url(), await page.title()], [[], `${url}/`, ''])

  const typed = JSON.stringify(` ${away.replace('http://', '')}/\n`)
  const allowed = await open(t, html, `{ needsApproval: false, allowedOrigins: [${typed}] }`)
  assert.match(await allowed.call('navigate', { url: '/' }), /outside the allowed origins/)
  await allowed.leave('call', 'click', { on: 'Link' })
  assert.equal(allowed.page.url(), `${away}/`)
})
