import assert from 'node:assert/strict'
import { test } from 'node:test'
import { open, script, testDeath } from './real-worker.js'

testDeath('self.close()', () => worker.postMessage('close'), /has ended/)
testDeath('an uncaught error', () => worker.postMessage('throw'), /Boom/)

test('a script that is not there is a failed status', async () => {
  const message = await (await open()).evaluate(async () => {
    const store = connectAgent(() => new Worker('/tests/missing.js', { type: 'module' }))
    await store.resume()
    return store.getSnapshot().status.error.message
  })
  assert.match(message, /could not be loaded/)
})

test('a file crosses with its name, and one that is refused is an AttachmentError', async () => {
  const page = await open()
  await page.evaluate((script) => start(script), script)
  await page.waitForFunction(() => window.chat?.status.type === 'idle')
  const refuse = () => chat.send(new File([' '], 'blank.txt')).catch((error) => [error.name, error.fileName])
  assert.deepEqual(await page.evaluate(refuse), ['AttachmentError', 'blank.txt'])
  await page.evaluate(() => void chat.send([new File(['a,b'], 'rows.csv')]))
  await page.waitForFunction(() => chat.messages[0]?.parts[0].block.format === 'csv')
})
