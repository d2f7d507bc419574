import assert from 'node:assert/strict'
import { after, beforeEach, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { startSite } from './site.js'

const [browser, site, other] = await Promise.all([startBrowser(), startSite(), startSite()])
after(() => Promise.all([browser.close(), site.close(), other.close()]))
beforeEach(() => {
  site.requests.length = other.requests.length = 0
})

const cors = browser.url
const page = await browser.newPage()
await page.context().addCookies([{ name: 'session', value: 'dummy', url: site.url }])
// Gives the page's own origin two of the site's answers.
const own = (query) => `${browser.url}/own?${new URLSearchParams(query)}`
await page.route(/\/own\?/, (route) => {
  const location = new URL(route.request().url()).searchParams.get('to')
  return route.fulfill(location ? { status: 302, headers: { location } } : { body: 'own' })
})

/** What each of the two tools gives, or its error. */
const both = (url, options = {}) =>
  page.evaluate(
    async ([url, options]) => {
      const { makeHttpRequest, makeWebFetch } = await import('belay-agents/vended-tools')
      globalThis.stopper = new AbortController()
      const context = { cancelSignal: stopper.signal }
      const request = makeHttpRequest(options).invoke({ method: 'GET', url }, context)
      const first = await request.then(({ body }) => body, String)
      const read = makeWebFetch({ mode: 'markdown', ...options }).invoke({ url }, context)
      return [first, await read.catch(String)]
    },
    [url, options],
  )

async function assertBoth(pattern, ...given) {
  for (const outcome of await both(...given)) assert.match(outcome, pattern)
}

test('cookies are sent only when the app says so', async () => {
  const url = site.at({ cors, type: 'text/html', body: '<h1>Hi</h1>' })
  assert.deepEqual(await both(url), ['<h1>Hi</h1>', '# Hi'])
  await both(url, { credentials: 'include' })
  const cookies = site.requests.map(({ headers }) => headers.cookie)
  assert.deepEqual(cookies, [undefined, undefined, 'session=dummy', 'session=dummy'])
})

test("the page's own origin gets no cookies either", async () => {
  const cookies = []
  page.on('request', (request) => request.url().endsWith('.js?mine') && cookies.push(request.headerValue('cookie')))
  await both(`${browser.url}/pkg/core.js?mine`)
  await both(`${browser.url}/pkg/core.js?mine`, { credentials: 'same-origin' })
  assert.deepEqual(await Promise.all(cookies), [null, null, 'session=dummy', 'session=dummy'])
})

test('a CORS failure is explained', () =>
  assertBoth(new RegExp(`Failed to fetch.*CORS.*"Access-Control-Allow-Origin: ${cors}".*proxy`), site.url))

test('no redirect gets round the list', async () => {
  const to = other.at({ cors: '*' })
  const allowedOrigins = [`${site.url}/`, browser.url]
  await assertBoth(/redirect.*not followed/, site.at({ cors, status: 302, to }), { allowedOrigins })
  await assertBoth(/redirected to another origin/, own({ to }), { allowedOrigins })
  assert.equal(other.requests.length, 0)
  await assertBoth(/Belay test/, own({ to: '/' }), { allowedOrigins })
  await assertBoth(/^hello$/, site.at({ cors, status: 302, to }))
})

test('the limit and a cancel each close the connection', async () => {
  await assertBoth(/over the limit of 1000 bytes/, site.at({ cors }, '/endless'), { maxBytes: 1000 })
  const [hung, cancelled] = [site.hung(), assertBoth(/AbortError/, site.at({ cors }, '/hang'))]
  await hung
  await page.evaluate(() => stopper.abort())
  await cancelled
  await Promise.all(site.requests.map(({ closed }) => closed))
})
