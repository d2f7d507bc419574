// A site of a test's own pages, each with the agent of driver.js.
import { text } from 'node:stream/consumers'
import { build } from 'esbuild'
import { listen } from '../../scripts/lib/http.js'

export async function bundle(contents) {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    format: 'esm',
    define: { __VUE_OPTIONS_API__: 'false', __VUE_PROD_DEVTOOLS__: 'false' },
    write: false,
  })
  return outputFiles[0].text
}

let driver

/**
 * `routes` has, by path, a page's HTML or a function of the response, which may give HTML. `options` is the source of
 * PageTools' options. `requests` lists each as "POST /order body".
 */
export async function openSite(t, browser, routes, options = '{}') {
  driver ??= bundle("export * from './driver.js'")
  const requests = []
  const server = await listen(async (request, response) => {
    const [path] = request.url.split('?')
    if (path.endsWith('.js'))
      return response.writeHead(200, { 'content-type': 'text/javascript' }).end(routes[path] ?? (await driver))
    requests.push(`${request.method} ${request.url} ${await text(request)}`.trim())
    const body = typeof routes[path] === 'function' ? await routes[path](response) : routes[path]
    if (typeof body !== 'string') return
    response.setHeader('content-type', 'text/html; charset=utf-8').end(`<!doctype html><link rel="icon" href="data:,">
      <script>window.ready = import('/driver.js').then(({ start }) => start(${options}))</script><body>${body}`)
  })
  const page = await browser.newPage({ url: server.url })
  t.after(() => Promise.all([page.close(), server.close()]))
  const driven = (method, ...args) =>
    page.evaluate(async ([method, args]) => (await ready)[method](...args), [method, args])
  const methods = ['ref', 'turn', 'call', 'resume', 'answer', 'highlighted', 'trace', 'traced', 'stored']
  return {
    ...Object.fromEntries(methods.map((method) => [method, driven.bind(null, method)])),
    page,
    url: server.url,
    requests,
    posts: () => requests.filter((request) => request.startsWith('POST')),
    /** For a step that ends its page. Resolves when the next has loaded. */
    async leave(...step) {
      const loaded = page.waitForEvent('load')
      driven(...step).catch(() => {})
      await loaded
    },
  }
}
