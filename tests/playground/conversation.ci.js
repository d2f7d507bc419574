// Going back, the queue, double clicks and empty replies, in the playground.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, send } from '../../test-support/server.js'
import { openPlayground, openWithServer, press, pressLast, say, transcript, untilStatus, untilTexts } from './page.js'

const answer = (text) => send(chat, chat.textReply(text))
const endless = (content) => holdAfter(chat, [chat.chunk({ content })])
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel)

async function untilShown(page, lines) {
  await untilTexts(page.locator('article'), lines)
  await untilStatus(page, 'idle')
}

test('edit and regenerate make branches, which arrows switch by keyboard, and usage counts them all', async (t) => {
  const { page, server } = await openWithServer(t, ...['One', 'Two', 'Three', 'Four'].map(answer))
  await say(page, 'First')
  await untilShown(page, ['First', 'One'])
  const [input, output] = (await page.locator('#usage').innerText()).match(/\d+/g)
  await pressLast(page, 'Regenerate')
  await untilShown(page, ['First', 'Two | 2 / 2'])

  await pressLast(page, 'Edit')
  await page.keyboard.press('Escape')
  assert.equal(await focused(page), 'Edit')
  for (const key of ['Enter', 'ControlOrMeta+a']) await page.keyboard.press(key)
  await page.keyboard.type('Second\n')
  await untilShown(page, ['Second | 2 / 2', 'Three'])

  await page.reload()
  await page.keyboard.type('dummy-key\n')
  await untilShown(page, ['Second | 2 / 2', 'Three'])
  await page.getByLabel('Previous version').press('Enter')
  await untilShown(page, ['First | 1 / 2', 'Two | 2 / 2'])
  assert.equal(await focused(page), 'Previous version')
  await pressLast(page, 'Previous version')
  await untilShown(page, ['First | 1 / 2', 'One | 1 / 2'])

  await say(page, 'More')
  await untilShown(page, ['First | 1 / 2', 'One | 1 / 2', 'More', 'Four'])
  assert.match(JSON.stringify(server.requests[3].json.messages), /First.*One.*More/)
  assert.equal(await page.locator('#usage').innerText(), `Tokens: ${4 * input} in, ${4 * output} out`)
})

test('input waits during a run, can be taken back, and outlasts a stop', async (t) => {
  const { page } = await openWithServer(t, endless('Once upon'), answer('Steered'), answer('Next'))
  await say(page, 'A story')
  await page.getByText('Once upon').waitFor()
  await say(page, 'Later')
  await page.keyboard.type('Shorter')
  await page.keyboard.press('Control+Enter')
  await say(page, 'Oops')
  const waiting = page.locator('#queue li :is(strong, span)')
  await untilTexts(waiting, ['Steering', 'Shorter', 'Queued', 'Later', 'Queued', 'Oops'])
  await pressLast(page, 'Take back')
  assert.equal(await page.locator('#prompt').inputValue(), 'Oops')

  await press(page, 'Stop')
  await untilStatus(page, 'idle')
  await untilTexts(waiting, ['Steering', 'Shorter', 'Queued', 'Later'])
  await press(page, 'Send now')
  await untilShown(page, ['A story', 'Once upon | Stopped', 'Shorter', 'Steered', 'Later', 'Next'])
  assert.ok(await page.locator('#queue').isHidden())
})

test('the stand-in is steered within a paused run, and the queue follows, on a phone', async (t) => {
  const page = await openPlayground(t, { viewport: { width: 320, height: 560 }, hasTouch: true })
  await say(page, 'Remember the rope')
  await untilStatus(page, 'paused')
  await say(page, '2 + 2')
  await page.keyboard.type('3 + 3')
  await pressLast(page, 'Steer')
  await untilTexts(page.locator('#queue li span'), ['3 + 3', '2 + 2'])
  const overflows = (nodes) => nodes.map((node) => node.scrollWidth - node.clientWidth)
  assert.deepEqual(await page.locator('html, main, #composer').evaluateAll(overflows), [0, 0, 0])

  await pressLast(page, 'Approve')
  assert.match((await transcript(page, 8)).join(), /,3 \+ 3,.*Saved as note 1.*= 6,2 \+ 2,.*= 4$/)
})

test('a double click or tap on Approve answers one call', async (t) => {
  const calls = ['a', 'b', 'c'].map((text) => ({ name: 'save_note', input: { text } }))
  const { page } = await openWithServer(t, send(chat, chat.toolCallReply(...calls)), answer('Done'))
  await say(page, 'Three notes')
  const questions = page.locator('.approval code')
  const approve = page.getByRole('button', { name: 'Approve', exact: true }).first()

  // The second press goes to wherever the next Approve is by then.
  const pressAgain = async (clickCount) => {
    const { x, y } = await approve.boundingBox()
    await page.mouse.move(x + 20, y + 10)
    await page.mouse.down({ clickCount })
    await page.mouse.up({ clickCount })
  }
  await approve.click()
  await untilTexts(questions, ['{"text":"b"}', '{"text":"c"}'])
  await approve.click({ trial: true })
  await pressAgain(2)
  await untilStatus(page, 'paused')
  assert.equal(await questions.count(), 2)

  // A double tap is two first clicks, one straight after the other.
  await page.evaluate(async () => {
    const [first, second] = document.querySelectorAll('.approval .primary')
    first.dispatchEvent(new MouseEvent('click', { detail: 1, bubbles: true }))
    second.click()
  })
  await untilTexts(questions, ['{"text":"c"}'])
  await pressLast(page, 'Deny')
  await transcript(page, 3)
  assert.deepEqual(await page.locator('#notes li').allInnerTexts(), ['a', 'b'])
})

test('a double click on Send sends once, and stops nothing', async (t) => {
  const { page, server } = await openWithServer(t, endless('Once upon'))
  await page.locator('#prompt').fill('A story')
  const { x, y } = await page.locator('#send').boundingBox()
  await page.mouse.dblclick(x + 5, y + 10)
  await page.getByText('Once upon').waitFor()
  await page.mouse.click(x + 5, y + 10)
  assert.deepEqual(await transcript(page, 2, 'streaming'), ['A story', 'Once upon'])
  assert.ok(await page.locator('#queue').isHidden())
  assert.equal(server.requests.length, 1)
})

test('an empty reply says so, after a tool or after a prompt', async (t) => {
  const empty = send(chat, chat.reply({}))
  const call = send(chat, chat.toolCallReply({ name: 'get_time' }))
  const { page } = await openWithServer(t, call, empty, call, answer(' \n'), ...Array(8).fill(empty))
  await say(page, 'The time?')
  await transcript(page, 2)
  assert.equal(await page.getByRole('status').innerText(), 'The model’s reply was empty.')
  await say(page, 'Again?')
  await transcript(page, 4)
  assert.match(await page.locator('#scroller').innerText(), /Again\?.*The model’s reply was empty\.$/s)
  await say(page, 'Hello?')
  await untilStatus(page, 'failed')
  assert.match(await page.getByRole('status').innerText(), /reply was empty/)
})
