import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { readFileSync } from 'node:fs'
import { after, before, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { startBrowser } from '../../test-support/browser.js'
import { openSite } from './site.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const FORM = '<form method="post" action="/order"><button>Order</button></form>'
const LOADED = /^success: Done: .*It loaded another page.*Receipt 7/s
const redirect = (to) => (response) => void response.writeHead(303, { location: to }).end()
const open = (t, routes) =>
  openSite(t, browser, { '/': FORM, '/receipt': 'Receipt 7', ...routes }, '{ needsApproval: false }')
const order = ['call', 'click', { on: 'Order' }]

test('a link, a script and page_navigate get their results on the next page', async (t) => {
  const html = `<a href="/receipt">Link</a><button onclick="location.href = '/receipt'">Script</button>
    <select aria-label="Jump" onchange="location.href = '/receipt'"><option>A<option>B</select>`
  const { leave, resume, page, url } = await open(t, { '/': html })
  for (const call of [
    ['click', { on: 'Link' }],
    ['click', { on: 'Script' }],
    ['select', { on: 'Jump', values: ['B'] }],
    ['navigate', { url: 'receipt' }],
  ]) {
    await leave('call', ...call)
    assert.match(await resume(), LOADED)
    await page.goto(url)
  }
})

test('a slow order with a redirect is made once, though its receipt is reloaded first', async (t) => {
  const site = await open(t, { '/order': (response) => sleep(1500).then(() => redirect('/receipt')(response)) })
  await site.leave('turn', ['click', { on: 'Order' }], ['click', { on: 'Order' }])
  await site.page.reload()
  const [first, second] = (await site.resume()).split('\n\n')
  assert.match(first, LOADED)
  assert.match(second, /^error: .*not from this page/)
  assert.deepEqual(site.posts(), ['POST /order'])
})

test('a form that leads back to its own page is a success', async (t) => {
  const site = await open(t, { '/order': redirect('/') })
  await site.leave(...order)
  assert.match(await site.resume(), /^success/)
  assert.deepEqual(site.posts(), ['POST /order'])
})

for (const [what, interfere] of [
  // Playwright's own `reload` takes the end of the pending navigation for its failure.
  [
    'a reload',
    async ({ page }) =>
      Promise.all([page.waitForEvent('load'), (await page.context().newCDPSession(page)).send('Page.reload')]),
  ],
  ['another address', ({ page, url }) => page.goto(`${url}/receipt`)],
]) {
  test(`${what} while the order is on its way is no success, and no second order`, async (t) => {
    const server = new EventEmitter()
    const arrived = once(server, 'order')
    const site = await open(t, { '/order': () => void server.emit('order') })
    site.call('click', { on: 'Order' }).catch(() => {})
    await arrived
    await interfere(site)
    assert.match(await site.resume(), /^error: .*outcome is unknown/)
    assert.deepEqual(site.posts(), ['POST /order'])
  })
}

test('a reload after a click that loads nothing is no success', async (t) => {
  const site = await open(t, {
    '/': '<button onclick="this.ariaBusy = true; fetch(`/order`, { method: `POST` }).then(() => location.reload())">Order</button>',
    '/order': '',
  })
  await site.leave(...order)
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
  assert.deepEqual(site.posts(), ['POST /order'])
})

test('an error page is no success, nor is a return from a page with no agent', async (t) => {
  const site = await open(t, {
    '/': `${FORM}<a href="/plain">Plain</a>`,
    '/order': (response) => Object.assign(response, { statusCode: 502 }) && 'Bad gateway',
    '/plain': (response) => void response.end('Plain'),
  })
  await site.leave(...order)
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
  await site.page.goto(site.url)
  await site.leave('call', 'click', { on: 'Plain' })
  await site.page.goBack()
  assert.match(await site.resume(), /^error: .*outcome is unknown/)
})

test('calls that were stored in format 1 carry on', async (t) => {
  const sample = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url)))
  const site = await open(t, { '/order': redirect('/receipt') })
  const load = ({ records, sessionStorage: left }) =>
    site.page
      .evaluate(
        async ([records, left]) => {
          const { storage } = await ready
          for (const key of await storage.list('')) await storage.delete(key)
          for (const [key, value] of Object.entries(records))
            await storage.write(key, new TextEncoder().encode(JSON.stringify(value)))
          for (const [key, value] of Object.entries(left)) sessionStorage.setItem(key, JSON.stringify(value))
        },
        [records, left],
      )
      .then(() => site.page.reload())
  await load(sample.asked)
  await site.leave('answer', true)
  await load(sample.acting)
  assert.match(await site.resume(), LOADED)
  assert.deepEqual(site.posts(), ['POST /order'])
})

// Playwright turns the back/forward cache off, so these two send its events. The shop's test meets WebKit's real one.
test('a page that is cached while it runs stores nothing more, and loads afresh', async (t) => {
  const { page, resume } = await open(t)
  const loaded = page.waitForEvent('load')
  await page.evaluate(async () => {
    const { agent, call } = await ready
    const send = (type) => dispatchEvent(new PageTransitionEvent(type, { persisted: true }))
    agent.toolRegistry.get('page_read').stream = async function* () {
      send('pagehide')
      setTimeout(send, 500, 'pageshow')
      yield* []
    }
    call('read')
  })
  await loaded
  assert.match(await resume(), /^success: .*button "Order"/s)
})

test('a store that was idle in the cache catches up when its page is shown', async (t) => {
  const { page } = await open(t)
  await page.evaluate(async () => {
    const { start, getAgentStore } = await import('/driver.js')
    const { agent } = await ready
    window.store = getAgentStore(agent)
    await store.send('First')
    await (await start()).agent.invoke('Meanwhile')
    dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))
  })
  await page.waitForFunction(() => store.getSnapshot().messages.some(({ parts }) => parts[0].text === 'Meanwhile'))
})
