// A site whose page does the jobs that a test gives it. The page asks for them itself, so any browser that can open
// a URL will do, and what it reports outlives a reload or a crash.
import { EventEmitter, once } from 'node:events'
import { json } from 'node:stream/consumers'
import { listen, packageImports, sendFile } from '../../scripts/lib/http.js'
import { joinedPackage } from '../joined-package.js'

const BLANK = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
  <script type="importmap">${JSON.stringify({ imports: packageImports() })}</script>`

const PAGES = {
  '/': [BLANK],
  '/sandboxed': [BLANK, { 'content-security-policy': 'sandbox allow-scripts' }],
  '/jobs': [`${BLANK}<script type="module" src="/test-support/durable/page.js"></script>`],
}

const CALLS = ['/ready', '/note', '/report']

/** With `asShipped` it serves pkg/ itself, and not the joined copy that loads sooner. */
export async function startSite({ asShipped = false } = {}) {
  const folders = { '/pkg/': asShipped ? 'pkg' : joinedPackage(), '/test-support/': 'test-support' }
  const news = new EventEmitter()
  const waiting = []
  let notes = []
  const server = await listen(async (request, response) => {
    response.setHeader('access-control-allow-origin', '*')
    const [html, headers] = PAGES[request.url] ?? []
    if (html) return response.writeHead(200, { 'content-type': 'text/html', ...headers }).end(html)
    if (!CALLS.includes(request.url)) return sendFile(response, request.url, folders)

    const body = await json(request)
    if (request.url === '/ready') return news.emit('ready', waiting.push(response))
    if (request.url === '/note') notes.push(body)
    else news.emit('report', body)
    response.end()
  })
  return {
    ...server,
    /**
     * Has the page carry on a trip, and adds what it sees to `story`. Gives the outcome, or undefined if the page was
     * cut off at the write numbered `job.cutAt`.
     */
    async run(job, story) {
      notes = story
      if (waiting.length === 0) await once(news, 'ready')
      waiting.pop().end(JSON.stringify(job))
      const [{ outcome, error }] = await once(news, 'report')
      if (error) throw new Error(error)
      return outcome
    },
  }
}
