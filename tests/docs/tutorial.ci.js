// Follows the tutorial as a newcomer does: its commands, then each step's files, built and tried in Chromium.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'
import { pack, run, serveFolder, tempFolder } from '../../test-support/project.js'
import * as chat from '../../test-support/providers/chat-wire.js'
import { inTurn, send, startServer } from '../../test-support/server.js'
import { WHOLE_FILE } from './snippets.js'

const [, setUp, ...steps] = readFileSync(join(root, 'docs/tutorial.md'), 'utf8').split(/^## \d\. /m)
const blocksIn = (step) => [...step.matchAll(/^```\w+\n(.*?)^```$/gms)].map(([, code]) => code)

const say = async (page, text) => {
  await page.getByLabel('Message').fill(text)
  await page.getByRole('button', { name: 'Send' }).click()
}
const press = (page, name) => page.getByRole('button', { name }).click()

async function endsWith(page, ...lines) {
  await page.locator('.assistant.complete', { hasText: lines.at(-1) }).waitFor()
  await page.getByRole('status').getByText('idle').waitFor()
  assert.deepEqual(await page.locator('article').allTextContents(), lines)
}

const SCRIPT = 'I am only a script. Try "add milk" or "email ann@example.com".'

const TRIALS = [
  async (page) => {
    await page.evaluate(() => {
      const note = () => (globalThis.hasRetried ||= document.body.textContent.includes('retrying'))
      new MutationObserver(note).observe(document.body, { subtree: true, characterData: true, childList: true })
    })
    await say(page, 'hello')
    await endsWith(page, 'hello', SCRIPT)
    assert.ok(await page.evaluate(() => hasRetried))
  },

  async (page) => {
    await say(page, 'add milk')
    await endsWith(page, 'add milk', 'Add milk: success', 'Done.')
    assert.deepEqual(await page.getByRole('listitem').allTextContents(), ['Water the plants', 'milk'])
  },

  async (page) => {
    await say(page, 'email ann@example.com')
    await page.getByLabel('Email the list to').fill('bob')
    await press(page, 'Approve')
    await page.getByRole('alert').getByText('input.to: Invalid email').waitFor()
    await page.getByLabel('Email the list to').fill('bob@example.com')
    await press(page, 'Approve')
    await endsWith(page, 'email ann@example.com', 'Email bob@example.com: success', 'Done.')
    assert.equal(await page.getByRole('alert').textContent(), 'Pretended to send "Water the plants" to bob@example.com')
  },

  async (page) => {
    await say(page, 'email ann@example.com')
    await page.getByRole('status').getByText('paused').waitFor()
    await page.reload()
    await press(page, 'Deny')
    const denied = ['email ann@example.com', 'Email ann@example.com: denied', 'I have left it.']
    await endsWith(page, ...denied)
    await press(page, 'New chat')
    await page.locator('article').first().waitFor({ state: 'detached' })
    await say(page, 'hello')
    await page.locator('.assistant').waitFor()
    await page.reload()
    await endsWith(page, 'hello', SCRIPT)
    await press(page, 'email ann@example.com')
    await endsWith(page, ...denied)
  },

  async (page, model) => {
    await say(page, 'We need eggs')
    await endsWith(page, 'We need eggs', 'Add eggs: success', 'They are on the list.')
    assert.match(model.requests.at(-1).body, /The to-do list.{1,30}Water the plants.{1,10}eggs/)
  },
]

test('the tutorial', async (t) => {
  const replies = [
    chat.toolCallReply({ name: 'add_todo', input: { text: 'eggs' } }),
    chat.textReply('They are on the list.'),
  ]
  const model = await startServer(inTurn(...replies.map((reply) => send(chat, reply))))
  const browser = await startBrowser()
  t.after(() => Promise.all([model.close(), browser.close()]))

  const [commands, styles] = blocksIn(setUp)
  const folder = tempFolder()
  const script = commands.replace(/path\/to\/\S+/, await pack()).replace('npm run dev', '')
  await run(folder, ['sh', '-ec', script], { npm_config_yes: 'true' })
  const project = join(folder, 'copilot')
  const write = (code) =>
    writeFileSync(join(project, code.match(WHOLE_FILE)[1]), code.replace('http://localhost:11434', model.url))
  write(styles)

  assert.equal(steps.length, TRIALS.length)
  for (const [index, step] of steps.entries()) {
    await t.test(step.split('\n')[0], async (t) => {
      blocksIn(step).forEach(write)
      // The template's build checks the types first.
      await run(project, ['npm', 'run', 'build'])
      const page = await browser.newPage({ url: `${await serveFolder(t, join(project, 'dist'))}/index.html` })
      await TRIALS[index](page, model)
      await page.close()
    })
  }
})
