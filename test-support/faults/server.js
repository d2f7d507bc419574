// A model behind a real socket, with faults on request. It speaks any protocol of support/protocols.js.
import { EventEmitter, once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { send, sendJson } from '../server.js'
import { replyTo } from './script.js'

/**
 * Starts a server that plays script.js. It keeps no state about runs, so any number may share it.
 *
 *     const server = await startFaultServer(PROTOCOLS.chat, {
 *       strike: (request) => (Math.random() < 0.2 ? TRANSIENT['HTTP 500'] : undefined),
 *     })
 *
 * A request has `path`, `headers`, `protocol`, `prompt`, `turn` (`call` or `answer`), `reply` (for `wire.reply`) and
 * `frames`, the healthy reply.
 *
 * @param {object} [options]
 * @param {Function} [options.strike] Gives the fault for a request, from faults.js, or nothing for a healthy reply.
 * @param {Function} [options.probe] Answers a POST with no body. The default is the protocol's refusal of a key.
 * @param {Function} [options.cors] Gives the CORS headers of every reply, given the header names that are asked for.
 */
export async function startFaultServer(protocol, { strike = () => {}, probe = refuseKey, cors = allowAll } = {}) {
  const changes = new EventEmitter()
  const counts = { requests: 0, probes: 0, open: 0 }
  const count = (name, step) => {
    counts[name] += step
    changes.emit('change')
  }

  const server = createServer(async (incoming, response) => {
    const { method, url: path, headers } = incoming
    // A browser silently re-sends a POST that fails on a reused connection, which would hide the failure.
    response.setHeader('connection', 'close')
    response.setHeaders(new Headers(cors(headers['access-control-request-headers'] ?? '*')))
    if (method === 'OPTIONS') return response.writeHead(204).end()

    count('open', 1)
    response.on('close', () => count('open', -1))
    const body = await text(incoming).catch(() => undefined)
    if (body === undefined) return // The client went away.
    count(body ? 'requests' : 'probes', 1)
    if (!body) return probe({ path, headers, protocol }, response)

    const { reply, ...place } = replyTo(protocol.turns(JSON.parse(body)))
    const request = { path, headers, protocol, ...place, reply, frames: protocol.wire.reply(reply) }
    await (strike(request) ?? healthy)(request, response)
  })

  const listen = (port) => once(server.listen(port, '127.0.0.1'), 'listening')
  await listen(0)
  const { port } = server.address()
  const keeper = await reserve(server)

  return {
    url: `http://127.0.0.1:${port}`,
    /** How many `requests` and `probes` have come, and how many of them are still `open`. */
    counts,
    /** Resolves once `isMet(counts)`. */
    async until(isMet) {
      while (!isMet(counts)) await once(changes, 'change')
    },
    /** Refuses new connections. Replies under way go on. */
    down: () => void server.close(),
    up: () => listen(port),
    close() {
      keeper.forEach((socket) => void socket.destroy())
      server.close()
      server.closeAllConnections()
    },
  }
}

export function healthy(request, response) {
  return send(request.protocol.wire, request.frames)(request, response)
}

export function allowAll(askedHeaders) {
  return {
    'access-control-allow-origin': '*',
    'access-control-allow-headers': askedHeaders,
    'access-control-expose-headers': '*',
  }
}

function refuseKey(request, response) {
  const { status, body, headers } = request.protocol.refusals.auth
  return sendJson(status, body, headers)(request, response)
}

/** An open connection keeps the system from giving the port to another server while this one is down. */
async function reserve(server) {
  const client = connect(server.address().port, '127.0.0.1').on('error', () => {})
  const [accepted] = await once(server, 'connection')
  // With a request begun, it does not count as idle, and `server.close()` leaves it open.
  client.write('POST / HTTP/1.1\r\n')
  server.headersTimeout = server.requestTimeout = 0
  return [client, accepted]
}
