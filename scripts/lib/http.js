// What the playground's server and the tests' servers share.
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { extname, join, posix, resolve } from 'node:path'
import { readJson } from './files.js'
import { root } from './shell.js'

const CONTENT_TYPES = {
  '.css': 'text/css; charset=utf-8',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
}

/** Listens on loopback, on a free port by default. `close` also ends the connections that are still open. */
export async function listen(handler, port = 0) {
  const server = createServer(handler).listen(port, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve())
        server.closeAllConnections()
      }),
  }
}

/** Answers with a web asset from one of `folders`, a map from URL prefixes to folders, absolute or in the repository. */
export async function sendFile(response, urlPath, folders) {
  const path = posix.normalize(urlPath)
  const prefix = Object.keys(folders).find((prefix) => path.startsWith(prefix))
  const type = CONTENT_TYPES[extname(path)]
  const file = prefix && type && join(resolve(root, folders[prefix]), path.slice(prefix.length))
  const content = file && (await readFile(file).catch(() => undefined))
  if (!content) return response.writeHead(404, { 'content-type': 'text/plain' }).end('Not found')
  response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' }).end(content)
}

/** Import-map entries for the package's exports, for a page whose server has pkg/ at /pkg/. */
export function packageImports() {
  const { name, exports } = readJson(join(root, 'package.json'))
  const modules = Object.entries(exports).filter(([, target]) => target.default)
  return Object.fromEntries(modules.map(([subpath, target]) => [name + subpath.slice(1), target.default.slice(1)]))
}
