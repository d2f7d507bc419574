import assert from 'node:assert/strict'
import { test } from 'node:test'
import { open } from './page.js'

test('it mounts in React, in Vue and before it is defined, and lets go of the agent when it is removed', async (t) => {
  const page = await open(t)
  await page.evaluate(async () => {
    const { agentWith, early, createElement, StrictMode, createRoot, createApp, h } = await app
    const place = () => document.body.appendChild(document.createElement('div'))
    const agent = agentWith(['Hi', 'Again'])
    const react = createRoot(place())
    react.render(createElement(StrictMode, {}, createElement('belay-inspector', { agent })))
    const vue = createApp({ render: () => h('belay-inspector', { '.agent': agent }) })
    vue.mount(place())
    document.body.append(early)
    Object.assign(globalThis, { agent, early, unmount: () => [react.unmount(), vue.unmount()] })
  })
  await page.getByText('No runs yet').nth(2).waitFor()
  await page.evaluate(() => Promise.all([agent.invoke('Hello'), early.agent.invoke('Hello')]).then(() => {}))
  await page.getByText('answered').nth(2).waitFor()
  const runs = await page.evaluate(async () => {
    const recorders = [...document.querySelectorAll('div belay-inspector')].map(({ recorder }) => recorder)
    await unmount()
    await agent.invoke('Unseen')
    return recorders.map(({ runs }) => runs.length)
  })
  assert.deepEqual(runs, [1, 1])
})

test('a long stream changes the page only by the frame, and an earlier run can be chosen', async (t) => {
  const page = await open(t)
  await page.evaluate(async () => {
    const { agentWith, mount } = await app
    const agent = agentWith(['Short', `${'word '.repeat(3000)}last`])
    const inspector = mount(agent)
    await agent.invoke('First')
    const stream = agent.stream('Second')
    globalThis.pull = async (count) => {
      while (count-- > 0) await stream.next()
    }
    await pull(20)
    globalThis.changes = 0
    const observer = new MutationObserver((records) => (globalThis.changes += records.length))
    observer.observe(inspector.shadowRoot, { childList: true, subtree: true })
  })
  await page.locator('[data-kind=attempt][data-outcome=running]').click()
  const reply = page.getByRole('group', { name: 'Reply' })
  const [changes, frames] = await page.evaluate(async () => {
    let frames = 0
    const count = () => requestAnimationFrame(() => frames++ < 1e6 && count())
    count()
    globalThis.changes = 0
    await pull(2500)
    return [globalThis.changes, frames]
  })
  assert.ok(changes <= 10 * (frames + 1), `${changes} changes in ${frames} frames`)
  await reply.getByText('…').waitFor()
  assert.equal((await reply.textContent()).length, 2001)
  await page.evaluate(() => pull(600))
  await reply.getByText('last').waitFor()
  assert.equal((await reply.textContent()).length, 15_004)

  await page.getByLabel('Run', { exact: true }).selectOption({ index: 1 })
  await page.locator('[data-kind=run]').click()
  assert.equal(await page.getByRole('group', { name: 'Output' }).textContent(), 'Short')
})
