// A model server that refuses requests by rule, and what the tests of refusals share.
import assert from 'node:assert/strict'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { send, sendJson, startServer } from '../../test-support/server.js'

/** The base64 of each of these holds `mark(name)`, so a rule or a test can find it in any protocol's request. */
export const image = (name) => ({ image: { format: 'png', source: { bytes: bytesOf(name) } } })
export const pdf = (name) => ({ document: { name, format: 'pdf', source: { bytes: bytesOf(name) } } })
export const mark = (name) => Buffer.from(bytesOf(name)).toString('base64')

const bytesOf = (name) => new TextEncoder().encode(`<${name}>`.padEnd(24))

/** A rule that refuses any request whose body holds `text`. */
export const refusing = (text, message, status) => (body) => body.includes(text) && { message, status }

/** An HTTP error in the protocol's own form. */
function refusalOf({ wraps, name }, { message = 'Bad request', status = 400 }) {
  const { headers, body } = structuredClone(PROTOCOLS[wraps ?? name].refusals.badRequest)
  Object.assign(body.error ?? body, { message })
  return sendJson(status, body, status === 400 ? headers : {})
}

/**
 * Each rule takes a request's text and JSON, and gives `{ message, status }` or `{ frames }` to refuse it. Otherwise
 * a prompt of "Call NAME" is answered by that call, and anything else by "Done.".
 *
 * @returns The server, with `rules`, the `accepted` requests, and `model(settings)`.
 */
export async function startPickyServer(t, protocol, ...rules) {
  const accepted = []
  const server = await startServer((request, response) => {
    const refusal = rules.map((rule) => rule(request.body, request.json)).find(Boolean)
    if (refusal?.frames) return send(protocol.wire, refusal.frames)(request, response)
    if (refusal) return refusalOf(protocol, refusal)(request, response)
    accepted.push(request)
    const { texts, results } = protocol.turns(request.json).at(-1)
    const name = results.length === 0 && texts.at(-1)?.match(/Call (\w+)$/)?.[1]
    const reply = name
      ? protocol.wire.toolCallReply({ name, id: `call_${accepted.length}` })
      : protocol.wire.textReply('Done.')
    return send(protocol.wire, reply)(request, response)
  })
  t.after(() => server.close())
  return { ...server, rules, accepted, model: (settings) => protocol.belay({ url: server.url, ...settings }) }
}

export async function assertAnswered(run) {
  assert.equal(String(await run).trim(), 'Done.')
}

/** Asserts which of the marked items a request holds. */
export function assertHolds({ body }, held, missing = []) {
  assert.deepEqual(
    [...held, ...missing].filter((name) => body.includes(mark(name))),
    held,
  )
}
