import assert from 'node:assert/strict'
import { test } from 'node:test'
import { chromium } from 'playwright-core'
import { launchOptions } from '../../test-support/chromium.js'

test("the tests' Chromium keeps disabled all that Playwright disables", async (t) => {
  const browser = await chromium.launch(launchOptions())
  t.after(() => browser.close())
  const { commandLine } = await (await browser.newBrowserCDPSession()).send('SystemInfo.getInfo')
  const lists = commandLine.match(/(?<=--disable-features=)\S+/g).map((list) => list.split(','))
  const [playwrights, ours] = lists
  assert.deepEqual(
    playwrights.filter((feature) => !ours.includes(feature)),
    [],
  )
})
