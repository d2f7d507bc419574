// Chromium's own Prompt API, which has no model on a machine such as CI's.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'

test('Chromium has the API and no model, and the first attempt says so', async (t) => {
  const browser = await startBrowser()
  t.after(() => browser.close())
  const page = await browser.newPage()
  const [api, availability, message, retryHistory] = await page.evaluate(async () => {
    const { Agent } = await import('belay-agents')
    const model = new (await import('belay-agents/models/local')).BuiltInModel()
    const error = await new Agent({ model }).invoke('Hi').catch((error) => error)
    return [typeof LanguageModel, await model.availability(), error.message, error.retryHistory]
  })
  assert.deepEqual([api, availability, retryHistory], ['function', 'unavailable', undefined])
  assert.match(message, /^BuiltInModel: the browser says that its model is unavailable/)
})
