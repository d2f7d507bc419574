// examples/graph, installed and built as its README says, through a reload in mid-run and another at an approval.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { createProject, run, serveWith } from '../../test-support/project.js'

test('examples/graph', async (t) => {
  const [browser, project] = await Promise.all([startBrowser(), createProject(['examples/graph'])])
  t.after(() => browser.close())
  await run(project, ['npm', 'run', 'build'])
  const preview = ['node_modules/.bin/vite', 'preview', '--host', '127.0.0.1', '--port', '0']
  const page = await browser.newPage({ url: await serveWith(t, project, preview, {}) })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  const press = (name) => page.locator('form').getByRole('button', { name }).click()
  const is = (status) => page.locator('body > [role=status]', { hasText: status }).waitFor()
  const said = () => page.locator('body > ol > li').allTextContents()
  const drawn = () => page.locator('g[data-node] text + text').allTextContents()

  // The page reloads itself when two nodes are speaking, so that a slow test cannot miss the moment.
  await page.evaluate(() => {
    const check = () => document.querySelectorAll('li.pending').length === 2 && location.reload()
    new MutationObserver(check).observe(document.querySelector('ol'), { childList: true })
  })
  await press('Send')
  await is('unfinished')
  assert.deepEqual(await drawn(), ['complete', 'stopped', 'stopped', 'pending'])
  assert.match(String(await said()), /^you Plan a weekend in Lisbon,planner A weekend .* at once\.$/)

  await press('Resume')
  await is('paused')
  const inspected = await page.locator('belay-inspector [data-kind=node] strong').allTextContents()
  assert.deepEqual(inspected, ['travel', 'hotel', 'booker'])
  const before = await said()
  await page.reload()
  await is('paused')
  assert.deepEqual(await said(), before)

  await press('Approve')
  await is('idle')
  const after = await said()
  assert.deepEqual(
    after.map((text) => text.split(' ')[0]),
    ['you', 'planner', 'travel', 'hotel', 'booker', 'booker'],
  )
  assert.match(after[2], /^travel Take the Friday evening flight, which lands at nine\. The metro .* at eight\.$/)
  assert.match(after[4], /\[book {"nights":2}: success\]/)
  assert.deepEqual([await drawn(), errors], [Array(4).fill('complete'), []])
})
