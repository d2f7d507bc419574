import { listen, sendFile } from '../lib/http.js'
import { answerAsBedrock } from './stand-in.js'

const FOLDERS = { '/pkg/': 'pkg', '/': 'www' }
const CONVERSE_STREAM = /^\/stand-in\/model\/[^/]+\/converse-stream$/

/** Serves the page, the built package and the Bedrock stand-in on loopback. */
export function startPlayground(port = 0) {
  return listen((request, response) => {
    const [path] = request.url.split('?')
    if (request.method === 'POST' && CONVERSE_STREAM.test(path)) answerAsBedrock(request, response)
    else sendFile(response, path === '/' ? '/index.html' : path, FOLDERS)
  }, port)
}
