// A loopback server for a model's endpoint: it allows any origin, records requests, and can break connections.
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../scripts/lib/http.js'

/**
 * Starts a server that answers with `respond(request, response)`. Preflights are answered and not recorded.
 *
 *     const server = await startServer(inTurn(resetAfter(bedrock, frames.slice(0, 2)), send(bedrock, frames)))
 *     t.after(() => server.close())
 *
 * @returns `url`, `close()`, and `requests`, each with `method`, `path`, `headers`, `body` (text) and `json`.
 */
export async function startServer(respond) {
  const requests = []
  const server = await listen(async (incoming, response) => {
    const { method, url: path, headers } = incoming
    // A browser silently re-sends a POST that fails on a reused connection, which would hide the failure.
    response.setHeader('connection', 'close')
    response.setHeader('access-control-allow-origin', '*')
    response.setHeader('access-control-expose-headers', '*')
    if (method === 'OPTIONS') {
      const allowed = headers['access-control-request-headers'] ?? '*'
      return response.writeHead(204, { 'access-control-allow-headers': allowed }).end()
    }
    const body = await text(incoming).catch(() => undefined)
    if (body === undefined) return // The client went away.
    const request = {
      method,
      path,
      headers,
      body,
      get json() {
        return JSON.parse(body)
      },
    }
    requests.push(request)
    await respond(request, response)
  })
  return { ...server, requests }
}

/** Gives each request the next responder. A request too many gets a 400, which no client retries. */
export function inTurn(...responders) {
  const unexpected = sendJson(400, { message: `The test server expected only ${responders.length} requests.` })
  return (request, response) => (responders.shift() ?? unexpected)(request, response)
}

/** Sends the pieces and ends the body cleanly. `wire` is the module of a protocol, such as bedrock-wire.js. */
export function send(wire, pieces) {
  return async (request, response) => {
    await holdAfter(wire, pieces)(request, response)
    response.end()
  }
}

/** Sends the pieces and leaves the body open. */
export function holdAfter({ contentType }, pieces) {
  return async (_request, response) => {
    response.writeHead(200, { 'content-type': contentType }).flushHeaders()
    for (const piece of pieces) await new Promise((resolve) => response.write(piece, resolve))
  }
}

/**
 * Sends the pieces, then resets the socket. A reset destroys what the client has not read yet, so a test that
 * needs the pieces to be seen passes `until`, a promise for that moment.
 */
export function resetAfter(wire, pieces, until) {
  return async (request, response) => {
    await holdAfter(wire, pieces)(request, response)
    await (until ?? sleep(100))
    response.socket?.resetAndDestroy()
  }
}

/** Resets the socket before any header is sent. */
export function reset() {
  return (_request, response) => response.socket.resetAndDestroy()
}

export function sendJson(status, body, headers = {}) {
  return (_request, response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
}
