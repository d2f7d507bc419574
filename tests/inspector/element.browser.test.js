import assert from 'node:assert/strict'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { open } from './page.js'

const MARKUP = '<img src=x><b>bold</b>'

test('on a phone and under a strict policy, keys alone arm a fault, open a row and export; all stays text', async (t) => {
  const page = await open(t, { viewport: { width: 320, height: 600 }, colorScheme: 'dark' })
  await page.evaluate(async (markup) => {
    const { agentWith, mount, tool } = await app
    const fail = tool({ name: 'fail', description: markup, callback: () => Promise.reject(new Error(markup)) })
    const toolCalls = [{ name: 'fail', input: { markup } }, { name: markup + 'long'.repeat(50) }]
    globalThis.agent = agentWith([{ reasoning: markup, toolCalls }, markup], { tools: [fail] })
    mount(agent)
  }, MARKUP)
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  await page.getByText('Armed: drop').waitFor()
  await page.evaluate((markup) => agent.invoke(markup).then(() => {}), MARKUP)
  await page.locator('[data-kind=run][data-outcome=success]').waitFor()
  assert.match(await page.getByRole('list', { name: 'Timeline' }).ariaSnapshot(), /connection dropped injected: drop/)

  for (const row of await page.locator('.timeline summary').all()) await row.press('Enter')
  for (const name of ['input', 'output', 'reasoning', 'reply', 'prompt', 'error']) {
    await page.locator(`[data-text=${name}]`, { hasText: MARKUP }).first().waitFor()
  }
  assert.equal(await page.locator('img, b').count(), 0)
  const overflows = (nodes) => nodes.map((node) => node.scrollWidth - node.clientWidth)
  assert.deepEqual(await page.locator('html, .timeline').evaluateAll(overflows), [0, 0])
  const background = await page.locator('belay-inspector').evaluate((node) => getComputedStyle(node).backgroundColor)
  assert.equal(background, 'rgb(27, 28, 31)')

  const [file] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').press('Enter')])
  assert.match(file.suggestedFilename(), /^belay-run-[\dT-]+\.json$/)
  assert.equal(JSON.parse(await text(await file.createReadStream())).run.texts.output, MARKUP)
})
