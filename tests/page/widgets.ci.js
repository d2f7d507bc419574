// Pages that behave as real ones do: widgets, routers, forms that scripts send, and error pages with no agent.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { startBrowser } from '../../test-support/browser.js'
import { openSite } from './site.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const UNASKED = '{ needsApproval: false, exclude: ".private" }'
const open = (t, html, options = UNASKED, routes = {}) => openSite(t, browser, { '/': html, ...routes }, options)
const redirect = (to) => (response) => void response.writeHead(303, { location: to }).end()
const ORDER = '<form method="post" action="/order"><button>Order</button></form>'

test("a navigation tells of no query but the model's own", async (t) => {
  const { call, answer, stored, page, url } = await open(t, 'Reset', '{}')
  await page.goto(`${url}/?code=481516`)
  for (const to of ['#top', ' ']) {
    assert.match(await call('navigate', { url: to }), /^asks: Go to/)
    await answer(false)
  }
  await call('navigate', { url: '#top' })
  assert.match(await answer(true), /^success/)
  assert.doesNotMatch(await stored(), /481516/)
})

test('what is excluded, or outside the root, is not used by way of a key or a label', async (t) => {
  const { turn, page } = await open(
    t,
    `<main><form onsubmit="window.sent = true; return false"><input aria-label="Sum"><button class="private">Pay</button></form>
    <label for="agree" style="cursor: pointer" aria-label="Agree">Agree</label><input id="agree" type="checkbox" class="private">
    <input aria-label="Town" form="outer"></main><form id="outer" onsubmit="window.sent = true; return false"><button>Send</button></form>`,
    '{ needsApproval: false, exclude: ".private", root: "main" }',
  )
  const results = await turn(
    ['press', { on: 'Sum', key: 'Enter' }],
    ['press', { on: 'Town', key: 'Enter' }],
    ['click', { on: 'Agree' }],
  )
  assert.deepEqual(await page.evaluate(() => [window.sent, agree.checked]), [undefined, false])
  assert.equal(results.match(/^error: .*Ask the user/gm).length, 3, results)
})

test('no words from outside the root are told of a row or a cover', async (t) => {
  const { turn } = await open(
    t,
    `<ul><li>Balance 70 <span id="part"><button>Edit</button><button>Edit</button></span></ul>`,
    '{ needsApproval: false, root: "#part" }',
  )
  assert.doesNotMatch(await turn(['click', { on: 'Edit' }]), /Balance/)
  const covered = await open(
    t,
    '<main><button>Edit</button></main><div role="dialog" style="position: fixed; inset: 0">Balance 70</div>',
    '{ needsApproval: false, root: "main" }',
  )
  assert.match(await covered.call('click', { on: 'Edit' }), /^error: (?!.*Balance).*covered/)
})

test('a form that was sent is not reported as invalid, whatever its script then checks', async (t) => {
  const send = "event.preventDefault(); out.append('Sent'); note.form.reset(); note.form.checkValidity()"
  for (const html of [
    `<form onsubmit="${send}"><input id="note" aria-label="Note" required><button>Send</button></form>`,
    `<form><input id="note" aria-label="Note" required><button onclick="${send}">Send</button></form>`,
    `<form onsubmit="${send}"><input id="note" aria-label="Note"><input required><button formnovalidate>Send</button></form>`,
  ]) {
    const { call } = await open(t, `${html}<p id="out"></p>`)
    await call('fill', { on: 'Note', value: 'Hello' })
    assert.match(await call('click', { on: 'Send' }), /^success: .*Sent/s)
  }
})

test('a page that is reached from an error page with no agent is no success', async (t) => {
  const site = await open(t, ORDER, UNASKED, {
    '/order': (response) =>
      void response.writeHead(500, { 'content-type': 'text/html' }).end('<a href="/help">Help</a>'),
    '/help': 'Help',
  })
  await site.leave('call', 'click', { on: 'Order' })
  await site.page.click('a')
  await site.page.waitForURL('**/help')
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
})

test('a reload that is redirected is no success', async (t) => {
  let loads = 0
  const html = '<button onclick="this.ariaBusy = true; setTimeout(() => location.reload())">Order</button>'
  const site = await open(t, (response) => (loads++ ? redirect('/sign-in')(response) : html), UNASKED, {
    '/sign-in': 'Sign in',
  })
  await site.leave('call', 'click', { on: 'Order' })
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
})

test('a link that the user follows during an action is not its success', async (t) => {
  const html = '<button onclick="this.ariaBusy = true">Order</button><a href="/help">Help</a>'
  const site = await open(t, html, UNASKED, { '/help': 'Help' })
  site.call('click', { on: 'Order' }).catch(() => {})
  await site.page.waitForSelector('[aria-busy]')
  await site.page.click('a', { force: true })
  await site.page.waitForURL('**/help')
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
})

test('a session that is not durable asks again, but does not order again', async (t) => {
  const site = await open(t, ORDER, '{ durable: false }', { '/order': redirect('/') })
  await site.call('click', { on: 'Order' })
  await site.leave('answer', true)
  assert.match(await site.answer(true), /^success: .*loaded another page/)
  assert.deepEqual(site.posts(), ['POST /order'])
})

test('a yes does not hold once an editor or a switch has changed', async (t) => {
  const { call, answer, page } = await open(
    t,
    '<div id="text" contenteditable>Dear Ann</div><div id="all" role="switch" aria-checked="false">To all</div><button>Send</button>',
    '{}',
  )
  for (const change of ['text.textContent = ""', 'document.querySelector("#all").ariaChecked = true']) {
    await call('click', { on: 'Send' })
    await page.evaluate(change)
    assert.match(await answer(true), /^error: .*the page has changed/, change)
  }
})

test('a key goes to where the last action put the focus', async (t) => {
  const { turn } = await open(
    t,
    `<button role="combobox" aria-label="Size" onclick="list.hidden = false; list.focus()">Small</button>
    <ul id="list" role="listbox" aria-label="Sizes" tabindex="-1" hidden onblur="this.hidden = true"
      onkeydown="this.previousElementSibling.textContent = 'Large'"><li role="option">Large</ul>`,
  )
  assert.match(
    await turn(['click', { on: 'Size' }], ['press', { key: 'ArrowDown' }]),
    /ArrowDown on the listbox "Sizes"/,
  )
})

test('works a masked field, an editor, a dialog and a router', async (t) => {
  const { call, turn, page } = await open(
    t,
    `<input aria-label="Phone" oninput="this.value = this.value.replace(/\\D/g, '').replace(/(...)(.*)/, '($1) $2')">
    <div contenteditable aria-label="Note"><p>Old</p><p>text</p></div>
    <button onclick="box.showModal()">Open</button><dialog id="box"><form method="dialog"><button>Close</button></form></dialog>
    <a href="/pushed" onclick="history.pushState(0, '', this.href); view.textContent = 'Pushed view'; return false">Push</a>
    <a href="/routed">Route</a><p id="view"></p>
    <script>navigation.onnavigate = (event) => event.destination.url.endsWith('/routed') && event.intercept({
      handler: () => new Promise((done) => setTimeout(done, 600)).then(() => (view.textContent = 'Routed view')) })</script>`,
  )
  assert.match(await call('fill', { on: 'Phone', value: '5551234' }), /\(555\) 1234/)
  await call('fill', { on: 'Note', value: '' })
  assert.equal((await page.getByLabel('Note').innerText()).trim(), '')
  assert.match(await turn(['click', { on: 'Open' }], ['click', { on: 'Push' }]), /^success.*\nerror: .*covered/s)
  assert.match(await call('click', { on: 'Close' }), /^success/)
  assert.match(await call('click', { on: 'Push' }), /^success.*Pushed view/s)
  assert.match(await call('click', { on: 'Route' }), /^success.*Routed view/s)
})

test('a slow form in a frame is waited for', async (t) => {
  const site = await open(t, '<iframe src="/frame"></iframe>', UNASKED, {
    '/frame': (response) => void response.writeHead(200, { 'content-type': 'text/html' }).end(ORDER),
    '/order': (response) => sleep(1000).then(() => void response.end('Receipt 7')),
  })
  assert.match(await site.call('click', { on: 'Order' }), /^success.*Receipt 7/s)
})
