import assert from 'node:assert/strict'
import { EventEmitter, on } from 'node:events'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { listen } from '../../scripts/lib/http.js'
import { startBrowser } from '../../test-support/browser.js'
import { chunk, contentType, done } from '../../test-support/providers/chat-wire.js'

test('useChat goes through a dropped connection and a reload, with no text doubled and no tool repeated', async (t) => {
  const posts = new EventEmitter()
  const responses = on(posts, 'post')
  const server = await listen((request, response) => {
    const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*, authorization' }
    response.writeHead(200, { ...cors, 'content-type': contentType, connection: 'close' })
    request.resume()
    if (request.method === 'POST') posts.emit('post', response)
    else response.end()
  })
  const entryPoints = [fileURLToPath(new URL('app.js', import.meta.url))]
  // As in an app without this optional peer. In one file with it, esbuild starts Zod too late for the `ai` package.
  const external = ['@modelcontextprotocol/*']
  const [browser, { outputFiles }] = await Promise.all([
    startBrowser(),
    build({ entryPoints, external, bundle: true, write: false }),
  ])
  t.after(() => Promise.all([browser.close(), server.close()]))
  const page = await browser.newPage()
  const shows = (text) => page.waitForFunction((text) => document.querySelector('p')?.textContent.trim() === text, text)
  async function open() {
    await page.addScriptTag({ content: outputFiles[0].text })
    await page.evaluate((url) => start(url), `${server.url}/v1`)
  }
  async function answer(delta, reason) {
    const [response] = (await responses.next()).value
    response.write(chunk(delta))
    return reason ? response.end(chunk({}, reason) + done) : response
  }

  await open()
  await shows('ready:')
  await page.evaluate(() => void chat.sendMessage({ text: 'Go' }))
  await answer({ tool_calls: [{ index: 0, id: 'c', function: { name: 'count', arguments: '{}' } }] }, 'tool_calls')
  const dropped = await answer({ content: 'First' })
  await shows('streaming: Go | I | First')
  dropped.destroy()
  await answer({ content: 'Second' })
  await shows('streaming: Go | I | Second')

  await page.reload()
  await open()
  await answer({ content: 'Whole' }, 'stop')
  await shows('ready: Go | I | Whole')
  await page.reload()
  await open()
  await shows('ready: Go | I | Whole')
  assert.deepEqual(await page.evaluate(() => [localStorage.runs, chat.messages.length]), ['I', 2])
})
