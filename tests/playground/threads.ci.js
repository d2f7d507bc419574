// The playground's list of threads.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, send } from '../../test-support/server.js'
import {
  openPlayground,
  openWithServer,
  press,
  pressLast,
  running,
  say,
  transcript,
  untilStatus,
  untilTexts,
} from './page.js'

const untilTitles = (page, titles) => untilTexts(page.locator('#thread-list .title'), titles)
const openThread = (page, hasText) => page.locator('#thread-list .open', { hasText }).click()

async function choose(page, title, action) {
  await pressLast(page, `Options for ${title}`)
  await page.getByRole('navigation').getByRole('button', { name: action }).click()
}

async function importFile(page, name, buffer) {
  const [picker] = await Promise.all([page.waitForEvent('filechooser'), pressLast(page, 'Import')])
  await picker.setFiles({ name, mimeType: 'application/json', buffer })
}

test('threads are made, switched, renamed, exported, removed and imported', async (t) => {
  const page = await openPlayground(t)
  await say(page, '1 + 1')
  const first = await transcript(page, 3)
  await press(page, 'New chat')
  await untilTitles(page, ['Untitled', '1 + 1'])
  await press(page, 'New chat')
  await say(page, 'What is belaying?')
  await transcript(page, 2)
  await untilTitles(page, ['What is belaying?', '1 + 1'])

  await openThread(page, '1 + 1')
  assert.deepEqual(await transcript(page, 3), first)
  await choose(page, '1 + 1', 'Rename')
  await page.keyboard.type('<b>Sums\n')
  await untilTitles(page, ['What is belaying?', '<b>Sums'])
  await page.reload()
  assert.deepEqual(await transcript(page, 3), first)
  await untilTexts(page.locator('[aria-current=true] .title'), ['<b>Sums'])

  const [download] = await Promise.all([page.waitForEvent('download'), choose(page, '<b>Sums', 'Export')])
  assert.match(download.suggestedFilename(), /Sums\.json$/)
  await choose(page, '<b>Sums', 'Remove')
  await page.keyboard.press('Enter')
  await choose(page, '<b>Sums', 'Remove')
  await press(page, 'Remove for good')
  await untilTitles(page, ['What is belaying?'])
  await untilTexts(page.locator('article.user'), ['What is belaying?'])

  await importFile(page, 'notes.json', Buffer.from('{}'))
  assert.match(await page.getByRole('alert').innerText(), /could not be imported\n.*notes\.json/)
  await importFile(page, 'sums.json', readFileSync(await download.path()))
  assert.deepEqual(await transcript(page, 3), first)
  await untilTitles(page, ['What is belaying?', '<b>Sums'])
})

test('a thread runs on while another is shown, and Escape in the drawer stops nothing', async (t) => {
  const story = holdAfter(chat, [chat.chunk({ content: 'Once upon' })])
  const { page } = await openWithServer(t, story, send(chat, chat.textReply('Hi.')))
  await page.setViewportSize({ width: 360, height: 640 })
  await say(page, 'A story')
  await page.getByText('Once upon').waitFor()
  await press(page, 'New chat')
  await say(page, 'Hello')
  assert.deepEqual(await transcript(page, 2), ['Hello', 'Hi.'])

  assert.ok(await page.getByRole('navigation').isHidden())
  await page.locator('#show-threads').press('Enter')
  await untilTexts(page.locator('#thread-list li:last-child'), ['A story | Working'])
  // Past Import, and the first thread and its options.
  for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  assert.deepEqual(await transcript(page, 2, 'streaming'), ['A story', 'Once upon'])

  await page.locator('#show-threads').press('Enter')
  await page.keyboard.press('Escape')
  assert.ok(await page.getByRole('navigation').isHidden())
  await say(page, 'More')
  await untilTexts(page.locator('#queue li span'), ['More'])
})

test('removing the last thread, or following a link to none, gives an empty chat', async (t) => {
  const page = await openPlayground(t, { url: `${running.playground.url}/#no/such%20thread` })
  await say(page, '1 + 1')
  await transcript(page, 3)
  await choose(page, '1 + 1', 'Remove')
  await press(page, 'Remove for good')
  await page.locator('#welcome').waitFor()
  await untilTitles(page, ['Untitled'])
})

test('the chat that an earlier playground stored is the one shown', async (t) => {
  const sample = JSON.parse(readFileSync(new URL('../durable/format-1.json', import.meta.url), 'utf8'))
  const page = await running.browser.newPage({ url: `${running.playground.url}/icon.svg` })
  t.after(() => page.close())
  await page.evaluate(async (sample) => {
    const storage = new (await import('/pkg/storage/index.js')).IndexedDbStorage()
    for (const [key, value] of Object.entries(sample))
      await storage.write(key.replace('default-session', 'playground'), new TextEncoder().encode(JSON.stringify(value)))
  }, sample)
  await page.goto(running.playground.url)
  await untilStatus(page, 'paused')
  assert.equal(await page.locator('article').first().innerText(), 'Plan my trip')
  await untilTitles(page, ['Plan my trip'])
})
