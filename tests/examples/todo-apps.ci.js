// The same to-do app in Vue on a worker, in Svelte and in assistant-ui: installed once, and then used in each way.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { startBrowser } from '../../test-support/browser.js'
import { addReader, compare } from '../../test-support/outline-oracle.js'
import { createProject, run, serveWith } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { holdAfter, inTurn, resetAfter, send, sendJson, startServer } from '../../test-support/server.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const answer = (text) => send(chat, chat.textReply(text))
const half = (content) => [chat.chunk({ content })]
const addRope = () => send(chat, chat.toolCallReply({ name: 'add_todo', input: { text: 'Rope' } }))

/** Starts Vite, and gives what a person can do in its page. */
async function open(t, project, command, env) {
  const vite = ['node_modules/.bin/vite', command, '--host', '127.0.0.1', '--port', '0']
  const page = await browser.newPage({ url: await serveWith(t, project, vite, env) })
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  t.after(async () => {
    await page.close()
    assert.deepEqual(errors, [])
  })
  const press = (name) => page.getByRole('button', { name }).last().click()
  const read = async () => [
    // Without the dot that assistant-ui draws after text that is streaming.
    ...(await page.locator('article p:not(.tool), .tool span').allTextContents())
      .map((text) => text.replace(/ ?●$/, ''))
      .filter(Boolean),
    await page.getByRole('status').innerText(),
  ]
  return {
    page,
    press,
    todos: () => page.getByRole('listitem').allTextContents(),
    async say(text) {
      await page.getByLabel('Message').fill(text)
      await press('Send')
    },
    /** Waits for these texts, of which the last is the status. */
    async sees(...texts) {
      const deadline = Date.now() + 40_000
      while (Date.now() < deadline && !isDeepStrictEqual(await read(), texts)) await sleep(50)
      assert.deepEqual(await read(), texts)
    },
  }
}

for (const app of ['vue', 'svelte', 'assistant-ui']) {
  describe(`examples/${app}`, () => {
    let project
    before(async () => {
      project = await createProject([`examples/${app}`])
      await run(project, ['npm', 'run', 'build'], { VITE_MODEL: 'test-model' })
    })

    async function openWithServer(t, ...responders) {
      const server = await startServer(inTurn(...responders))
      t.after(() => server.close())
      return { server, ...(await open(t, project, 'preview', { LLM_URL: `${server.url}/v1`, LLM_KEY: 'dummy-key' })) }
    }

    test("starts with no key and no server, and its outline is Playwright's", async (t) => {
      const unused = await startServer(inTurn())
      t.after(() => unused.close())
      const { page, say, press, sees, todos } = await open(t, project, 'dev', { VITE_MODEL: '', LLM_URL: unused.url })
      const offer = 'I am only a script, but I can add that.'
      await sees('idle')
      await say('Rope')
      await press('Approve')
      const first = ['Rope', offer, 'Add “Rope”: success', 'It is on the list.']
      await sees(...first, 'idle')
      await say('Chalk')
      await press('Deny')
      await sees(...first, 'Chalk', offer, 'Add “Chalk”: denied', 'I have left the list alone.', 'idle')
      assert.deepEqual([await todos(), unused.requests], [['Rope'], []])
      await addReader(page)
      await compare(page)
    })

    test('adds one item, through reloads and a dropped connection', async (t) => {
      const seen = {}
      const { page, server, say, press, sees, todos } = await openWithServer(
        t,
        addRope(),
        resetAfter(chat, half('Half an'), new Promise((resolve) => (seen.resolve = resolve))),
        holdAfter(chat, half('Once more')),
        answer('<b>Added</b>'),
        sendJson(400, { error: { message: 'No such model' } }),
        holdAfter(chat, half('Once upon')),
      )
      await say('A rope')
      await sees('A rope', 'Add “Rope”: paused', 'paused')
      assert.equal(page.workers().length, app === 'vue' ? 1 : 0)
      await page.reload()
      await press('Approve')

      const done = ['A rope', 'Add “Rope”: success']
      await sees(...done, 'Half an', 'streaming')
      seen.resolve()
      await sees(...done, 'Once more', 'streaming')
      await page.reload()
      await sees(...done, '<b>Added</b>', 'idle')
      assert.deepEqual(await todos(), ['Rope'])
      assert.match(JSON.stringify(server.requests[1].json.messages.at(-1)), /The to-do list.*Rope/)
      assert.equal(server.requests[0].headers.authorization, 'Bearer dummy-key')

      await say('A story')
      await page.getByRole('status').getByText('No such model').waitFor()
      await press('Retry')
      await page.getByText('Once upon').waitFor()
      await press('Stop')
      await sees(...done, '<b>Added</b>', 'A story', 'Once upon', 'idle')
      await page.reload()
      assert.match(await page.locator('.stopped, .incomplete').innerText(), /^Once upon/)
    })

    if (app !== 'assistant-ui') return

    test('edits and regenerates, and its branch picker outlasts a reload', async (t) => {
      const { page, server, say, press, sees } = await openWithServer(t, ...['One', 'Two', 'Three', 'Four'].map(answer))
      await say('First')
      await sees('First', 'One', 'idle')
      await press('Regenerate')
      await sees('First', 'Two', 'idle')
      await press('Edit')
      await page.getByLabel('New text').fill('Second')
      await press('Save')
      await sees('Second', 'Three', 'idle')

      await page.reload()
      await press('Previous version')
      await sees('First', 'Two', 'idle')
      await press('Previous version')
      await sees('First', 'One', 'idle')
      assert.match(await page.locator('article').last().innerText(), /1 \/ 2/)
      await say('More')
      await sees('First', 'One', 'More', 'Four', 'idle')
      assert.match(JSON.stringify(server.requests[3].json.messages), /First.*One.*More/)
    })
  })
}
