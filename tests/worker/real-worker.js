// The app of app.js, with a real worker, in Chromium.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { startBrowser } from '../../test-support/browser.js'

async function bundle(file) {
  const entryPoints = [fileURLToPath(new URL(file, import.meta.url))]
  return (await build({ entryPoints, bundle: true, minify: true, write: false })).outputFiles[0].text
}

const [browser, app, script] = await Promise.all([startBrowser(), bundle('app.js'), bundle('app.worker.js')])
after(() => browser.close())

export { script }

export async function open() {
  const page = await browser.newPage()
  await page.addScriptTag({ content: app })
  return page
}

const shown = () =>
  chat.messages.map(({ status, parts }) => `${status}: ${parts.map((part) => part.text ?? part.status)}`)

export function testDeath(death, kill, message) {
  test(`after ${death}, a new worker carries the run on and repeats no tool`, async () => {
    const page = await open()
    await page.evaluate((script) => start(script), script)
    await page.waitForFunction(() => window.chat?.status.type === 'idle')
    const sent = page.evaluate(() => chat.send('Add'))
    await page.waitForFunction(() => chat.reply?.parts[0].text === '"count": 1')
    await page.evaluate(kill)
    await sent
    await page.waitForFunction(() => chat.status.error instanceof WorkerError)
    assert.match(await page.evaluate(() => chat.status.error.message), message)
    assert.deepEqual(await page.evaluate(shown), ['complete: Add', 'complete: success', 'failed: "count": 1'])

    await page.evaluate(() => chat.retry())
    await page.waitForFunction(() => chat.status.type === 'idle')
    assert.deepEqual(await page.evaluate(shown), ['complete: Add', 'complete: success', 'complete: "count": 1'])
    assert.equal(await page.evaluate(() => runs), 1)
    await page.close()
  })
}
