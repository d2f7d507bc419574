// Models that run in the playground itself. The engines are fakes, except where wllama is to refuse a file.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { installPromptApi } from '../../test-support/prompt-api.js'
import { file, gguf, startHost, status } from '../local/wllama/file-server.js'
import {
  chooseModel,
  inject,
  openPlayground,
  press,
  running,
  say,
  transcript,
  untilStatus,
  untilTexts,
} from './page.js'

const [FROM_URL, FROM_FILE] = ['A GGUF model, from a URL', 'A GGUF model, from a file']
const BUILT_IN = 'The browser’s own model'
const WEIGHTS = gguf(4e6)

const FAKE_WLLAMA = `${readFileSync(new URL('../local/wllama/fake-wllama.js', import.meta.url))}
  export const { Wllama, seen } = fakeWllama({ replies: [calls('calculate', { expression: '6 * 7' }), says('It is 42.')] })`

async function reload(page, status = 'idle') {
  await page.reload()
  await untilStatus(page, status)
}

async function openWithFakeWllama(t) {
  const page = await openPlayground(t)
  await page.route('**/vendor/wllama.js', (route) =>
    route.fulfill({ contentType: 'text/javascript', body: FAKE_WLLAMA }),
  )
  await reload(page)
  return page
}

async function chooseFile(page, buffer) {
  await page.locator('#change-model').click()
  await page.getByLabel('Provider').selectOption({ label: FROM_FILE })
  await page.getByLabel('Model file').setInputFiles({ name: 'mine.gguf', mimeType: '', buffer })
  await press(page, 'Use this model')
}

const untilModel = (page, name) => untilTexts(page.locator('#model-name'), [name])
const untilProgress = (page, place, text) => untilTexts(page.locator(`${place} .progress`), [text])

test('a model from a URL shows its download, can be cancelled, goes on, and is cached', async (t) => {
  const host = await startHost(t, [file(WEIGHTS, { until: 2e6, ending: 'hold' }), file(WEIGHTS)])
  const page = await openWithFakeWllama(t)
  const origins = new Set()
  page.on('request', (request) => origins.add(new URL(request.url()).origin))
  const fields = { 'Model URL': ` ${host.model}?download=true ` }

  await chooseModel(page, FROM_URL, fields)
  await untilTexts(page.locator('dialog .progress strong'), ['Downloading the model'])
  await page.locator('dialog .progress', { hasText: /\d of 4 MB/ }).waitFor()
  await press(page, 'Cancel')
  await untilModel(page, 'Scripted stand-in')

  await chooseModel(page, FROM_URL, fields)
  await untilModel(page, 'model.gguf')
  await reload(page)
  await say(page, 'Six sevens?')
  assert.deepEqual((await transcript(page, 3)).slice(1), [
    'calculate | Done | {"expression":"6 * 7"} | 6 * 7 = 42',
    'It is 42.',
  ])
  assert.equal(host.requests.length, 2)
  assert.deepEqual(origins, new Set([running.playground.url, host.url]))
})

test('a model from a file answers, is freed when another is chosen, and is asked for after a reload', async (t) => {
  const page = await openWithFakeWllama(t)
  await chooseFile(page, WEIGHTS)
  await untilModel(page, 'mine.gguf')
  await say(page, 'Six sevens?')
  assert.equal((await transcript(page, 3))[2], 'It is 42.')

  // The dialog still has the file.
  await page.locator('#change-model').click()
  await press(page, 'Use this model')
  await page.locator('#settings').waitFor({ state: 'hidden' })
  const seen = await page.evaluate(async () => {
    const { loads, exits } = (await import('@wllama/wllama')).seen
    return [loads.map(({ files }) => files[0].size), exits]
  })
  assert.deepEqual(seen, [[4e6, 4e6], 1])

  await reload(page)
  assert.match(await page.getByRole('alert').innerText(), /cannot reopen a file/)
})

test('a bad address or file is explained in the dialog, and the model in use stays', async (t) => {
  const host = await startHost(t, [status(404)])
  const page = await openPlayground(t)
  for (const [choose, message] of [
    [() => chooseModel(page, FROM_URL, { 'Model URL': 'models/a.gguf' }), /^Model URL /],
    [() => chooseModel(page, FROM_URL, { 'Model URL': host.model }), /HTTP 404/],
    [() => chooseFile(page, Buffer.from('<html>')), /an HTML page/],
    // It has got as far as llama.cpp.
    [() => chooseFile(page, WEIGHTS), /^Could not start the model.*gguf/s],
  ]) {
    await choose()
    assert.match(await page.getByRole('alert').innerText(), message)
    await press(page, 'Cancel')
  }
  await untilModel(page, 'Scripted stand-in')
})

test('the browser’s own model is offered only where there is one, and a run outlives a change of model', async (t) => {
  const page = await openPlayground(t)
  await page.locator('option[value=builtIn]:disabled', { hasText: 'unavailable here' }).waitFor({ state: 'attached' })
  const replies = ['{"answer":"Hello."}', ['{"answer":"Once upon', { hold: true }]]
  await page.addInitScript(installPromptApi, { availability: 'downloadable', replies })
  const download = (fraction) =>
    page.waitForFunction((fraction) => LanguageModel.fake.download?.(fraction) ?? LanguageModel.fake.download, fraction)
  await reload(page)

  await chooseModel(page, BUILT_IN, {})
  await download(0.4)
  await untilProgress(page, 'dialog', 'Downloading the model | 40%')
  await download(1)
  await untilModel(page, BUILT_IN)

  // The fake has lost its model, so this run waits for it.
  await reload(page)
  await say(page, 'Hi')
  await download(0.7)
  await untilProgress(page, '#status', 'Downloading the model | 70%')
  await download(1)
  assert.deepEqual(await transcript(page, 2), ['Hi', 'Hello.'])

  assert.ok(await page.getByText('taken for a crash').isVisible())
  await inject(page, 'Reset')
  await say(page, 'What is belaying?')
  await untilStatus(page, 'failed')
  await press(page, 'Try again')
  await page.getByText('Once upon').waitFor()
  await chooseModel(page, 'Scripted stand-in', {})
  assert.match((await transcript(page, 4))[3], /^To belay is/)
})

test('a remembered choice that cannot be used gives way to the stand-in', async (t) => {
  const page = await openPlayground(t)
  const stored = (provider, values) => JSON.stringify({ version: 1, provider, values, isComplete: true })
  for (const text of ['{', stored('gone', {}), stored('ggufFromUrl', { modelURL: 'no address' })]) {
    await page.evaluate((text) => localStorage.setItem('belay-playground:model', text), text)
    await reload(page)
    await untilModel(page, 'Scripted stand-in')
  }
})
