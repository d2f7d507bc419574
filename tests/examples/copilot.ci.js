// examples/react, installed and built as its README says: with no key, and with a model server on a bad network.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { createProject, run, serveWith } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, inTurn, resetAfter, send, sendJson, startServer } from '../../test-support/server.js'

let browser
let project
before(async () => {
  ;[browser, project] = await Promise.all([startBrowser(), createProject(['examples/react'])])
})
after(() => browser?.close())

/** The app in a new page, which must raise no error. Unless a test gives a model server, its proxy leads to one that is unused. */
async function open(t, env, options) {
  const unused = await startServer(sendJson(500, {}))
  t.after(() => unused.close())
  const settings = { VITE_MODEL: '', LLM_URL: unused.url, LLM_KEY: 'dummy-key', ...env }
  await run(project, ['npm', 'run', 'build'], settings)
  const preview = ['node_modules/.bin/vite', 'preview', '--host', '127.0.0.1', '--port', '0']
  const page = await browser.newPage({ url: await serveWith(t, project, preview, settings), ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  t.after(() => assert.deepEqual([errors, unused.requests], [[], []]))
  const log = page.getByRole('log')
  const message = page.getByLabel('Message', { exact: true })
  return {
    page,
    log,
    message,
    press: (name) => page.getByRole('button', { name }).click(),
    say: (text) => message.fill(text).then(() => message.press('Enter')),
    async answers(text) {
      await log.locator('.assistant.complete', { hasText: text }).waitFor()
      await page.locator('aside .status.idle').waitFor({ state: 'attached' })
    },
  }
}

test('with no key, and at the width of a phone', async (t) => {
  const { page, log, message, press, say, answers } = await open(t, {}, { viewport: { width: 360, height: 740 } })

  await press('Categorise the rest')
  await answers('Categorised 4.')
  assert.equal(await log.getByRole('progressbar').getAttribute('value'), '4')
  assert.equal(await page.getByLabel('Category 2').inputValue(), 'Lodging')

  await page.getByLabel('Amount 1').fill('700')
  await say('Chart my spending')
  await answers('largest first')
  assert.match(await log.getByRole('region', { name: 'Spending' }).textContent(), /Travel\s+\$731\.50/)

  await page.getByLabel('Attach').setInputFiles({ name: 'empty.csv', mimeType: 'text/csv', buffer: Buffer.from(' ') })
  await say('Add these')
  await page.getByRole('alert').getByText('"empty.csv"').waitFor()
  assert.equal(await message.inputValue(), 'Add these')
  await press('Remove empty.csv')
  await page.getByLabel('Attach').setInputFiles(join(project, 'card-statement.csv'))
  await press('Send')
  await answers('Added 3')
  assert.equal(await page.getByLabel('Merchant 9').inputValue(), 'Coworking Day Pass')

  // By keyboard alone, from the message box and back to it.
  await page.getByLabel('Select row 5').press('Space')
  await say('Reimburse this one')
  const amount = page.getByLabel('Amount to pay')
  await page.locator('aside .status.paused').waitFor()
  for (let presses = 0; !(await amount.evaluate((input) => input === document.activeElement)); presses++) {
    assert.ok(presses < 10)
    await page.keyboard.press('Shift+Tab')
  }
  await page.keyboard.type('80\n')
  await answers('Paid back $80.00 for Harbour Bistro.')
  assert.ok(await message.evaluate((input) => input === document.activeElement))

  await press('Draft it for me')
  await page.getByRole('link', { name: 'Download' }).waitFor()
  assert.match(await page.getByLabel('Summary').inputValue(), /^There are 9 expenses/)
  const overflows = (all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.tagName)
  assert.deepEqual(await page.locator('html, main, aside, .scroller').evaluateAll(overflows), [])

  const shown = await log.textContent()
  await press('New chat')
  await log.getByText('Ask about the table').waitFor()
  await page.getByLabel('Chat', { exact: true }).selectOption({ label: 'Categorise the rest' })
  await answers('Paid back')
  await page.reload()
  await answers('Paid back')
  assert.equal(await log.textContent(), shown)
  await page.getByRole('link', { name: 'Download' }).waitFor()

  page.once('dialog', (dialog) => dialog.accept())
  await press('Delete')
  await log.getByText('Ask about the table').waitFor()
  assert.deepEqual(await page.locator('aside option').allTextContents(), ['Empty chat'])
})

test('with a model server, through dropped connections and reloads', async (t) => {
  const adding = chat.toolCallReply({ name: 'add_expenses', input: { expenses: [{ merchant: 'Ferry', amount: 9 }] } })
  const added = chat.textReply('I have added ', '<b>one</b>.')
  const report = (input) => chat.toolCallReply({ name: 'strands_structured_output', input })
  const model = await startServer(
    inTurn(
      resetAfter(chat, adding.slice(0, 3)),
      send(chat, adding),
      resetAfter(chat, added.slice(0, 2)),
      holdAfter(chat, chat.textReply('Half a sent').slice(0, 2)),
      send(chat, added),
      send(chat, chat.toolCallReply({ name: 'reimburse', input: { id: 7, amount: 9 } })),
      sendJson(401, { error: { message: 'Wrong key' } }),
      holdAfter(chat, chat.textReply('Once upon').slice(0, 2)),
      holdAfter(chat, report('{"title":"The ferry","summary":"One cross').slice(0, 3)),
      send(chat, report({ title: 'The ferry', summary: 'One crossing.', remarks: ['Cheap'] })),
    ),
  )
  t.after(() => model.close())
  const { page, log, press, say, answers } = await open(t, { VITE_MODEL: 'test', LLM_URL: `${model.url}/v1` })
  const sentIn = (index) => model.requests[index].body

  await say('Add the ferry')
  await log.getByText('Half a sent').waitFor()
  await page.reload()
  await answers('I have added')
  const lines = ['Add the ferry', 'Add expensesDoneFerry', 'I have added <b>one</b>.']
  assert.deepEqual(await log.locator('article').allTextContents(), lines)
  assert.equal(await page.locator('tbody tr').count(), 7)
  assert.match(sentIn(2), /The expenses.*Ferry/)
  const [{ path, headers }] = model.requests
  assert.deepEqual([path, headers.authorization], ['/v1/chat/completions', 'Bearer dummy-key'])

  await say('Pay it')
  await page.locator('aside .status.paused').waitFor()
  await page.reload()
  await page.getByLabel('Amount to pay').fill('-1')
  await press('Approve')
  await log.getByRole('alert').waitFor()
  await page.getByLabel('Amount to pay').fill('7.5')
  await press('Approve')
  await page.getByRole('status').getByText('Wrong key').waitFor()
  assert.match(sentIn(6), /Paid back \$7\.50 for Ferry/)
  assert.match(await log.getByRole('region', { name: 'Reimburse Ferry' }).textContent(), /Done\$7\.50/)
  await press('Retry')
  await log.getByText('Once upon').waitFor()
  await press('Stop')
  await log.locator('.stopped').waitFor()

  const summaryIs = (text) => page.waitForFunction((text) => document.querySelector('textarea')?.value === text, text)
  await press('Draft it for me')
  await summaryIs('One cross')
  await page.reload()
  await summaryIs('One crossing.')

  await model.close()
  await say('Hello?')
  // While it is still retrying, so long before it gives up.
  await page.locator('.retrying').getByText(`The model server at ${model.url} is down`).waitFor()
})
