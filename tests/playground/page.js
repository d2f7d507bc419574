// Opens the playground, and does there what a person does.
import assert from 'node:assert/strict'
import { after, before } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { startPlayground } from '../../scripts/playground/server.js'
import { startBrowser } from '../../test-support/browser.js'
import { joinedPackage } from '../../test-support/joined-package.js'
import { inTurn, startServer } from '../../test-support/server.js'

export const PREAMBLE = 'I should not guess at that, so I will ask the tools in your page.'

/** `asShipped` is what `npm start` serves. `playground` differs in its joined package, which loads sooner. */
export const running = {}
before(async () => {
  running.asShipped = await startPlayground(0, { frameIntervalMs: 2 })
  running.playground = await startPlayground(0, { frameIntervalMs: 2, pkg: joinedPackage() })
  running.browser = await startBrowser()
})
after(() => Promise.all(Object.values(running).map((each) => each.close())))

export async function openPlayground(t, options) {
  const page = await running.browser.newPage({ url: running.playground.url, ...options })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  t.after(async () => {
    await page.close()
    assert.deepEqual(errors, [])
  })
  await untilStatus(page, 'idle')
  return page
}

/** Opens the playground and points it at a Chat Completions server that gives these responses. */
export async function openWithServer(t, ...responders) {
  const server = await startServer(inTurn(...responders))
  t.after(() => server.close())
  const page = await openPlayground(t)
  const fields = { 'Base URL': ` ${server.url}/v1/ `, 'Model ID': 'test-model', 'API key': 'dummy-key' }
  await chooseModel(page, 'OpenAI-compatible server', fields)
  return { page, server }
}

export async function chooseModel(page, provider, fields) {
  await page.locator('#change-model').click()
  await page.getByLabel('Provider').selectOption({ label: provider })
  for (const [label, value] of Object.entries(fields))
    await page.locator('#settings-fields').getByLabel(label).fill(value)
  await press(page, 'Use this model')
}

export const press = (page, name) => page.getByRole('button', { name }).click()

/** Presses the last button with just this name. */
export const pressLast = (page, name) => page.getByRole('button', { name, exact: true }).last().click()

/** Waits until these are the texts, each on one line. */
export async function untilTexts(locator, expected) {
  const read = async () => (await locator.allInnerTexts()).map(oneLine)
  const deadline = Date.now() + 60_000
  while (Date.now() < deadline && !isDeepStrictEqual(await read(), expected)) await sleep(50)
  assert.deepEqual(await read(), expected)
}

const oneLine = (text) => text.trim().replace(/\s*\n\s*/g, ' | ')

export async function say(page, text) {
  await page.getByLabel('Message', { exact: true }).fill(text)
  await page.keyboard.press('Enter')
}

export const untilStatus = (page, type) => page.locator(`#status[data-type=${type}]`).waitFor({ state: 'attached' })

/** Waits for this many messages and this status, and gives the text of each message on one line. */
export async function transcript(page, count, status = 'idle') {
  await page
    .locator(`#transcript:has(article:nth-child(${count})) ~ [data-type=${status}]`)
    .waitFor({ state: 'attached' })
  return (await page.locator('article').allInnerTexts()).map(oneLine)
}

/** Each step that the inspector draws of a run that has ended, without its time. */
export async function timeline(page) {
  await page.evaluate(() => new Promise((drawn) => setTimeout(() => requestAnimationFrame(drawn), 100)))
  await page.locator('summary[data-outcome=running]').first().waitFor({ state: 'detached' })
  const labels = page.locator('.timeline li li .label')
  return labels.evaluateAll((labels) =>
    labels.map(({ children: [name, note] }) => `${name.textContent}: ${note.textContent}`),
  )
}

export const inject = (page, name) =>
  page.getByRole('group', { name: 'Faults' }).getByText(name, { exact: true }).click()
