// examples/plain is installed, built and used as its README says, through a failure of each sort.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { createProject, run, serveWith } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, inTurn, resetAfter, send, sendJson, startServer } from '../../test-support/server.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

test('examples/plain', async (t) => {
  const answer = chat.textReply('It is ', '<b>noon</b>.')
  const model = await startServer(
    inTurn(
      send(chat, chat.toolCallReply({ name: 'get_time' })),
      send(chat, answer.slice(0, 2)),
      resetAfter(chat, answer.slice(0, 2)),
      send(chat, answer),
      sendJson(400, { error: { message: 'No such model' } }),
      holdAfter(chat, chat.textReply('Once upon').slice(0, 2)),
    ),
  )
  t.after(() => model.close())

  const project = await createProject(['examples/plain'])
  await run(project, ['npm', 'run', 'build'])
  const preview = ['node_modules/.bin/vite', 'preview', '--host', '127.0.0.1', '--port', '0']
  const url = await serveWith(t, project, preview, { LLM_URL: `${model.url}/v1`, LLM_KEY: 'dummy-key' })
  const page = await browser.newPage({ url })
  const press = (name) => page.getByRole('button', { name }).click()

  await page.getByLabel('Message').fill('What time is it?')
  await press('Send')
  // Sooner than a stall would end the reply whose socket was dropped.
  await page.locator('.complete', { hasText: 'noon' }).waitFor({ timeout: 40_000 })

  await page.getByLabel('Message').fill('A story')
  await press('Send')
  await page.getByRole('status').getByText('No such model').waitFor()
  await press('Retry')
  await page.getByText('Once upon').waitFor()
  await press('Stop')
  await page.locator('.stopped').waitFor()

  const shown = await page.getByRole('listitem').allTextContents()
  assert.deepEqual(shown, ['What time is it?', '[get_time: success]', 'It is <b>noon</b>.', 'A story', 'Once upon'])
  const [{ path, headers }] = model.requests
  assert.deepEqual([path, headers.authorization], ['/v1/chat/completions', 'Bearer dummy-key'])

  await model.close()
  await page.getByLabel('Message').fill('Hello?')
  await press('Send')
  // While it is still retrying, so long before it gives up.
  const isDown = new RegExp(`^retrying: .*The model server at ${model.url} is down`)
  await page.getByRole('status').getByText(isDown).waitFor()
})
