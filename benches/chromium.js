// Drives Chromium over its own protocol. Playwright has the browser report every request and chunk, which would add
// the same time to each subject and so flatter every ratio.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ensureChromium, QUIET_FLAGS } from '../scripts/lib/chromium.js'
import { isRootUser } from '../scripts/lib/shell.js'

const FLAGS = [
  ...QUIET_FLAGS,
  '--headless',
  '--remote-debugging-pipe',
  '--no-startup-window',
  '--disable-background-timer-throttling',
  // The next renderer would otherwise start while a sample is being timed.
  '--disable-features=SpareRendererForSitePerProcess',
  ...(isRootUser ? ['--no-sandbox'] : []),
]

export function launchChromium() {
  const profile = mkdtempSync(join(tmpdir(), 'belay-bench-'))
  const stdio = ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']
  const browser = spawn(ensureChromium(), [...FLAGS, `--user-data-dir=${profile}`], { stdio })
  const send = connect(browser.stdio[3], browser.stdio[4])
  return {
    send,
    newPage: (url) => newPage(send, url),
    async close() {
      // Unlike a signal, this lets its other processes finish writing to the profile first.
      void send('Browser.close')
      await once(browser, 'exit')
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}

/** A page in a context, and so in a renderer, of its own. */
async function newPage(send, url) {
  const { browserContextId } = await send('Target.createBrowserContext')
  const { targetId } = await send('Target.createTarget', { url: 'about:blank', browserContextId })
  const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true })
  const page = {
    send: (method, params) => send(method, params, sessionId),
    async evaluate(expression) {
      const options = { expression, awaitPromise: true, returnByValue: true }
      const { result, exceptionDetails } = await page.send('Runtime.evaluate', options)
      if (exceptionDetails) throw new Error(exceptionDetails.exception.description)
      return result.value
    },
    close: () => send('Target.disposeBrowserContext', { browserContextId }),
  }
  await page.send('Page.navigate', { url })
  return page
}

/** Messages are JSON, each ended by a zero byte. */
function connect(input, output) {
  const waiting = new Map()
  let lastId = 0
  let unended = ''
  output.setEncoding('utf8').on('data', (text) => {
    const messages = text.split('\0')
    messages[0] = unended + messages[0]
    unended = messages.pop()
    for (const { id, result, error } of messages.map((message) => JSON.parse(message))) {
      if (error) waiting.get(id)?.reject(new Error(error.message))
      else waiting.get(id)?.resolve(result)
      waiting.delete(id)
    }
  })
  return (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject })
      input.write(`${JSON.stringify({ id: lastId, method, params, sessionId })}\0`)
    })
}
