// Runs player.js in each engine, kept off the network. An engine has `call(name, ...arguments)` and `close()`.
import { EventEmitter, once } from 'node:events'
import { builtinModules } from 'node:module'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'
import { listen, packageImports, sendFile } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'
import { launchOptions } from '../../test-support/chromium.js'
import { openInFirefox, openInWebKit } from '../../test-support/other-browsers.js'

export async function startNode() {
  const player = await import('./player.js')
  return { isPage: false, call: async (name, ...values) => player[name](...values), close() {} }
}

/** Names under `.test` lead to loopback. `newTab` gives a further engine, which has `setOffline`. */
export async function startChromium() {
  const site = await serveSite('')
  const browser = await chromium.launch(launchOptions({ hostRules: ['MAP *.test 127.0.0.1'] }))
  async function newTab() {
    const page = await browser.newPage()
    page.setDefaultTimeout(0)
    await page.goto(site.url)
    await page.waitForFunction(() => globalThis.player)
    return {
      isPage: true,
      call: (...call) => page.evaluate(([name, ...values]) => player[name](...values), call),
      setOffline: (isOffline) => page.context().setOffline(isOffline),
      close: () => page.close(),
    }
  }
  return { ...(await newTab()), newTab, close: () => Promise.all([browser.close(), site.close()]) }
}

export const startFirefox = () => startWithoutDriver(openInFirefox)

export const startWebKit = () => startWithoutDriver(openInWebKit)

const TAKE_CALLS = `new EventSource('/calls').onmessage = async ({ data }) => {
  const [id, name, ...values] = JSON.parse(data)
  const result = await (async () => ({ value: await player[name](...values) }))().catch((e) => ({ error: String(e) }))
  await fetch('/results', { method: 'POST', body: JSON.stringify({ id, ...result }) })
}`

/** The page takes its calls from an event stream, and posts the results back. */
async function startWithoutDriver(open) {
  const channel = new EventEmitter().setMaxListeners(0)
  const site = await serveSite(TAKE_CALLS, {
    '/calls': (_, response) => channel.emit('open', response.writeHead(200, { 'content-type': 'text/event-stream' })),
    '/results': async (request, response) => {
      const result = await json(request)
      response.writeHead(204).end()
      channel.emit(result.id, result)
    },
  })
  const browser = open(site.url)
  const next = async (event) => (await Promise.race([once(channel, event), browser.crashed]))[0]

  const calls = await next('open')
  let count = 0
  return {
    isPage: true,
    async call(...call) {
      const id = `call ${count++}`
      calls.write(`data: ${JSON.stringify([id, ...call])}\n\n`)
      const { value, error } = await next(id)
      if (error) throw new Error(error)
      return value
    },
    close: () => Promise.all([browser.close(), site.close()]),
  }
}

/** Serves a page that has the player as a global, and then runs `script`. */
async function serveSite(script, routes = {}) {
  const { outputFiles } = await build({
    entryPoints: [join(root, 'tests/faults/player.js')],
    bundle: true,
    format: 'esm',
    external: ['belay-agents', 'node:*', ...builtinModules],
    write: false,
  })
  const html = `<!doctype html><meta charset="utf-8"><title>Belay faults</title><link rel="icon" href="data:,">
    <script type="importmap">${JSON.stringify({ imports: packageImports() })}</script>
    <script type="module">import * as player from '/player.js'; globalThis.player = player; ${script}</script>`
  const serve = (type, body) => (_, response) => response.writeHead(200, { 'content-type': type }).end(body)
  const all = { ...routes, '/': serve('text/html', html), '/player.js': serve('text/javascript', outputFiles[0].text) }
  return listen((request, response) =>
    request.url in all ? all[request.url](request, response) : sendFile(response, request.url, { '/pkg/': 'pkg' }),
  )
}
