// examples/shop in three engines: one order, whatever the network and the customer do to its pages.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { after, before, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { takeOrders } from '../../examples/shop/orders.js'
import { nextStep } from '../../examples/shop/stand-in.js'
import { listen, sendFile } from '../../scripts/lib/http.js'
import { startBrowser } from '../../test-support/browser.js'
import { openInFirefox, openInWebKit } from '../../test-support/other-browsers.js'
import { createProject, run, serveWith } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, reset, send, sendJson, startServer } from '../../test-support/server.js'

const ORDER = 'Rope for Ada in Bergen, by Express delivery'
const RECEIPT = `Your receipt says: Order 1: ${ORDER}.`
const QUESTION = 'Click the button "Place order", which submits its form?'
const VISITOR = `<script>{${readFileSync(new URL('shop-visitor.js', import.meta.url), 'utf8')}}</script>`

let browser
let project
before(async () => {
  ;[browser, project] = await Promise.all([startBrowser(), createProject(['examples/shop'])])
  await run(project, ['npm', 'run', 'build'], { VITE_MODEL: 'test-model' })
})
after(() => browser?.close())

test('starts with no key, and orders only after a yes', async (t) => {
  const unused = await startServer(reset())
  t.after(() => unused.close())
  const vite = ['node_modules/.bin/vite', '--host', '127.0.0.1', '--port', '0']
  const page = await browser.newPage({
    url: await serveWith(t, project, vite, { VITE_MODEL: '', LLM_URL: unused.url }),
  })
  t.after(() => page.close())
  for (const [answer, ending] of [
    ['Deny', 'I have not placed the order.'],
    ['Approve', RECEIPT],
  ]) {
    await page.getByRole('button', { name: 'Send' }).click()
    await page.getByText(QUESTION).waitFor()
    await page.getByRole('button', { name: answer }).click()
    await page.getByText(ending).waitFor()
  }
  assert.deepEqual(unused.requests, [])
})

const half = (frames) => frames.slice(0, 2)
const FAULTS = [() => sendJson(503, {}), () => reset(), (frames) => send(chat, half(frames))]

/**
 * Serves the built shop at an origin of its own. `onModel` may give a responder in place of the model's, and can `command`
 * the visitor. `onOrder` is awaited between the taking of an order and its answer. After `patienceMs` of that, the visitor reloads.
 */
async function openShop(t, { onModel, onOrder, patienceMs }) {
  let end
  const ended = new Promise((resolve) => {
    end = resolve
  })
  const commands = []
  const shop = { ended, orders: [], asked: [], errors: [], results: [], command: (what) => commands.push(what) }
  const tries = {}
  const visitor = {
    orders: () => commands.shift(),
    asked: (question) => shop.asked.push(`${question} with ${shop.orders.length} orders`) && patienceMs?.toString(),
    error: (message) => void shop.errors.push(message),
    cached: () => t.diagnostic('A page came back from the cache'),
    end,
  }

  async function model(request, response) {
    const { messages } = JSON.parse(await text(request))
    const textOf = ({ content }) => (typeof content === 'string' ? content : content.map(({ text }) => text).join('\n'))
    const step = messages.filter(({ role }) => role === 'assistant').length
    const seen = messages
      .slice(messages.findLastIndex(({ role }) => role !== 'tool') + 1)
      .map(textOf)
      .join('\n')
    shop.results[step] = seen
    const { text: words, toolCalls = [] } = nextStep(textOf(messages[1]), seen)
    const calls = toolCalls.map((call, index) => ({ ...call, id: `call_${step}_${index}` }))
    const frames = chat.reply({ deltas: words ? [words] : [], calls })
    const kind = `${words} ${toolCalls[0]?.name} ${/Page: \w+/.exec(seen)} ${step > 0}`
    tries[kind] = (tries[kind] ?? 0) + 1
    await (onModel?.({ ...shop, step, attempt: tries[kind], frames }) ?? send(chat, frames))(request, response)
  }

  const server = await listen(async (request, response) => {
    const [path] = request.url.replace(/^\/(?=\?|$)/, '/index.html').split('?')
    // A browser silently sends a POST again if it fails on a connection that was reused.
    response.setHeader('connection', 'close')
    if (path.startsWith('/visitor/')) return response.end(visitor[path.slice(9)](await text(request).catch(() => '')))
    if (path.startsWith('/api/llm')) return model(request, response)
    if (path === '/orders' && request.method === 'POST') {
      const late = {
        writeHead: (...head) => ({ end: () => onOrder().then(() => response.writeHead(...head).end()) }),
      }
      return takeOrders(shop.orders)(request, late)
    }
    if (path === '/orders') return takeOrders(shop.orders)(request, response)
    if (!/^\/\w+\.html$/.test(path)) return sendFile(response, path, { '/': join(project, 'dist') })
    const html = readFileSync(join(project, 'dist', path), 'utf8')
    response.setHeader('content-type', 'text/html').end(html.replace('</title>', () => `</title>${VISITOR}`))
  })
  t.after(() => server.close())
  return { ...shop, url: server.url }
}

const interrupt = ({ command, frames }, how) => command(how) && holdAfter(chat, half(frames))

const SCENES = {
  'a network fault and a reload at each step': {
    // A reload makes the model's refs stale, so it reads the page again. A step that is repeated for that is left alone.
    onModel(now) {
      if (now.attempt === 1) return FAULTS[now.step % FAULTS.length](now.frames)
      if (now.attempt === 2) return interrupt(now, 'reload')
    },
    onOrder: () => sleep(1500),
    ending: RECEIPT,
  },
  'going back to the page that it left by a click': {
    onModel: (now) => (now.step === 2 && now.attempt === 1 ? interrupt(now, 'back') : undefined),
    onOrder: async () => {},
    ending: RECEIPT,
  },
  'a reload while the order has no answer': {
    onOrder: () => new Promise(() => {}),
    patienceMs: 3000,
    ending: 'I was interrupted. Please check whether that went through.',
  },
}

async function openInChromium(url) {
  const page = await browser.newPage({ url })
  return { close: () => page.close(), crashed: new Promise(() => {}) }
}

for (const [engine, open] of Object.entries({
  Chromium: openInChromium,
  Firefox: openInFirefox,
  WebKit: openInWebKit,
})) {
  test(engine, async (t) => {
    let opened
    let last
    for (const [name, scene] of Object.entries(SCENES)) {
      const shop = await openShop(t, scene)
      last?.command(shop.url)
      last = shop
      if (!opened) {
        opened = await open(shop.url)
        t.after(opened.close)
      }
      await t.test(name, async () => {
        const ending = await Promise.race([shop.ended, opened.crashed, sleep(120_000, 'No end', { ref: false })])
        assert.equal(ending, scene.ending, `${ending}\n${shop.results.slice(-4).join('\n\n')}`)
        assert.deepEqual([shop.orders, shop.errors], [[ORDER], []])
        // Once, and again after a reload.
        assert.deepEqual(shop.asked, Array(2).fill(`${QUESTION} Place order with 0 orders`))
      })
    }
  })
}
