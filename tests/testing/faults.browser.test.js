// Every fault, against every native provider over a real socket and against the scripted model, in Node and Chromium.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { expectedOf } from '../../test-support/faults/script.js'
import { startFaultServer } from '../../test-support/faults/server.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { CASES, NATIVE, PROMPT, runCase } from './cases.js'

const servers = {}
let browser
let page

before(async () => {
  for (const name of NATIVE) servers[name] = await startFaultServer(PROTOCOLS[name])
  browser = await startBrowser()
  page = await browser.newPage()
})

after(async () => {
  for (const server of Object.values(servers)) server.close()
  await browser?.close()
})

const RUNNERS = {
  Node: runCase,
  Chromium: (...args) =>
    page.evaluate(async (args) => (await import('/tests/testing/cases.js')).runCase(...args), args),
}

function assertOutcome({ discarded, ...seen }, { error, final, streams, stalls }) {
  const { shown, toolInputs } = expectedOf(PROMPT)
  if (final) assert.deepEqual(seen, { retried: [], inputs: [], shown: '', failed: error })
  else assert.deepEqual(seen, { retried: error ? [error, error] : [], inputs: toolInputs, shown })
  // How much passes before a short stall timeout depends on the machine.
  if (!stalls) assert.equal(discarded, streams ? shown : '')
}

for (const [place, run] of Object.entries(RUNNERS)) {
  for (const name of [...NATIVE, 'scripted']) {
    describe(`${name} in ${place}`, () => {
      for (const expected of CASES) {
        test(`${JSON.stringify(expected.fault)} gives ${expected.error ?? 'no error'}`, async () => {
          assertOutcome(await run(name, servers[name]?.url, expected), expected)
          await servers[name]?.until(({ open }) => open === 0)
        })
      }
    })
  }
}
