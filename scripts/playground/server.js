import { readFile } from 'node:fs/promises'
import { listen, sendFile } from '../lib/http.js'
import { answerAsBedrock } from './stand-in.js'

const LIBRARIES = new Map([
  ['/vendor/dompurify.js', 'dompurify'],
  ['/vendor/markdown-it.js', 'markdown-it/browser'],
  ['/vendor/wllama.js', '@wllama/wllama'],
  ['/vendor/wllama.wasm', '@wllama/wllama/esm/wasm/wllama.wasm'],
])
const CONVERSE_STREAM = /^\/stand-in\/(?<fault>\w+)\/model\/[^/]+\/converse-stream$/

/** Enough for a few tabs at once. Beyond it, the oldest is closed. */
const MAX_ORIGINS_WITHOUT_CORS = 8

/**
 * Serves the page, the built package and the Bedrock stand-in on loopback.
 *
 * @param {number} [port]
 * @param {{ pkg?: string, frameIntervalMs?: number }} [options] The package's folder, and how fast the stand-in talks.
 */
export async function startPlayground(port = 0, { pkg = 'pkg', ...pace } = {}) {
  const folders = { '/pkg/': pkg, '/': 'www' }
  const origins = []

  function serveStandIn(request, response) {
    const fault = request.method === 'POST' && CONVERSE_STREAM.exec(request.url)?.groups.fault
    if (fault) answerAsBedrock(request, response, { fault, ...pace })
    return Boolean(fault)
  }

  /** The stand-in again, on a port of its own. It is healthy, but no page on another origin may read it. */
  async function openOriginWithoutCors() {
    const origin = await listen((request, response) => serveStandIn(request, response) || response.writeHead(204).end())
    if (origins.push(origin) > MAX_ORIGINS_WITHOUT_CORS) await origins.shift().close()
    return origin.url
  }

  const site = await listen(async (request, response) => {
    const [path] = request.url.split('?')
    if (serveStandIn(request, response)) return
    if (request.method === 'POST' && path === '/origins-without-cors') response.end(await openOriginWithoutCors())
    else if (LIBRARIES.has(path)) await sendLibrary(response, LIBRARIES.get(path))
    else await sendFile(response, path === '/' ? '/index.html' : path, folders)
  }, port)
  return { url: site.url, close: () => Promise.all([site, ...origins].map((server) => server.close())) }
}

async function sendLibrary(response, name) {
  const content = await readFile(new URL(import.meta.resolve(name)))
  const type = name.endsWith('.wasm') ? 'application/wasm' : 'text/javascript; charset=utf-8'
  response.writeHead(200, { 'content-type': type }).end(content)
}
