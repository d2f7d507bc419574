import { listen } from '../../scripts/lib/http.js'

/**
 * A loopback site that answers as its query says: `status`, `type`, `body` (Latin-1), `to` for a redirect and `cors`.
 * The paths `/endless`, `/hang`, `/cut` and `/loop` do as they are named.
 */
export async function startSite() {
  const requests = []
  const waiting = []
  const server = await listen(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, server.url)
    const { status = 200, type = 'text/plain', body = 'hello', to, cors } = Object.fromEntries(searchParams)
    const { method, headers } = request
    const closed = new Promise((resolve) => response.on('close', resolve))
    const seen = { path, method, headers, closed, body: (await request.toArray()).join('') }
    requests.push(seen)
    response.sendDate = false
    if (cors) response.setHeader('access-control-allow-origin', cors)
    if (cors) response.setHeader('access-control-allow-credentials', 'true')
    if (to) response.setHeader('location', to)
    if (path === '/loop') return response.writeHead(302, { location: path }).end()
    response.writeHead(Number(status), { 'content-type': type })
    const more = () => response.write('x'.repeat(65_536), (error) => error || setImmediate(more))
    if (path === '/endless') more()
    else if (path === '/hang') response.write('x', () => waiting.shift()?.(seen))
    else if (path === '/cut') response.write('x', () => setTimeout(() => response.destroy(), 50))
    else response.end(body, 'latin1')
  })
  return {
    ...server,
    requests,
    at: (query, path = '/') => `${server.url}${path}?${new URLSearchParams(query)}`,
    /** The next request to `/hang`. */
    hung: () => new Promise((resolve) => waiting.push(resolve)),
  }
}
