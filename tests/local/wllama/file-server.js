// A loopback host for a model's files, whose connections break on request.
import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../../../scripts/lib/http.js'
import { wasmNamed } from './fake-wllama.js'

/** No two stretches of it are alike, so a splice at a wrong place shows. */
export function gguf(size, seed = 'a') {
  return Buffer.concat([
    Buffer.from('GGUF'),
    createHash('shake128', { outputLength: size - 4 })
      .update(seed)
      .digest(),
  ])
}

/** A file with a real header, which llama.cpp's `gguf` package wrote. That of `gguf()` says nothing of its length. */
export const TINY = readFileSync(new URL('tiny.gguf', import.meta.url))

export const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')

/**
 * Answers with `body`, or the range of it that is asked for. Like most hosts, it exposes no header through CORS.
 *
 * @param {object} [options]
 * @param {number} [options.until] The offset in the file at which it stops sending.
 * @param {'cut' | 'hold'} [options.ending] What it does with the connection there.
 */
export function file(body, { headers, ranges = true, until = body.length, ending = 'cut' } = {}) {
  const version = { etag: `"${digest(body)}"`, 'last-modified': new Date(body.readUInt32BE(4) * 1000).toUTCString() }
  return async (request, response) => {
    const start = Number((ranges && /^bytes=(\d+)-$/.exec(request.headers.range)?.[1]) || 0)
    const range = start > 0 && { 'content-range': `bytes ${start}-${body.length - 1}/${body.length}` }
    response.writeHead(range ? 206 : 200, { 'content-length': body.length - start, ...range, ...(headers ?? version) })
    await new Promise((resolve) => response.write(body.subarray(start, until), resolve))
    if (until === body.length) return response.end()
    if (ending === 'hold') return
    // An error drops what the client has not read yet.
    await sleep(100)
    response.socket?.end()
  }
}

/** States no length, and ends as if all were well. */
export const unmeasured = (body) => (_request, response) => {
  response.write(body)
  response.end()
}

export const status =
  (code, body = '', headers = {}) =>
  (_request, response) =>
    response.writeHead(code, headers).end(body)

/** Gives each request for a model the next responder, and keeps the last. Any `.wasm` is an engine. */
export async function startHost(t, responders, { cors = true } = {}) {
  const requests = []
  const server = await listen((request, response) => {
    const { method, url: path, headers } = request
    requests.push({ method, path, range: headers.range })
    response.setHeader('connection', 'close')
    if (cors) response.setHeader('access-control-allow-origin', '*')
    if (method !== 'GET') return response.writeHead(405).end()
    if (path.endsWith('.wasm')) return response.end(wasmNamed(path))
    return (responders.length > 1 ? responders.shift() : responders[0])(request, response)
  })
  t.after(() => server.close())
  /** Where each request for a model began. */
  const starts = () =>
    requests.filter(({ path }) => !path.endsWith('.wasm')).map(({ range }) => Number(/\d+/.exec(range) ?? 0))
  return { ...server, requests, starts, model: `${server.url}/model.gguf`, wasm: `${server.url}/wllama.wasm` }
}
