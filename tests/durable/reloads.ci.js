import assert from 'node:assert/strict'
import { test } from 'node:test'
import { newProfile } from '../../test-support/durable/profile.js'
import { startSite } from '../../test-support/durable/site.js'
import { openInFirefox, openInWebKit } from '../../test-support/other-browsers.js'
import { assertPromisesKept } from './promises.js'

for (const [name, open] of Object.entries({ Chromium: openInChromium, Firefox: openInFirefox, WebKit: openInWebKit })) {
  test(`in ${name}, a run survives a reload at each of its writes`, async (t) => {
    const site = await startSite()
    t.after(() => site.close())
    const browser = await open(`${site.url}/jobs`)
    t.after(() => browser.close())
    await Promise.race([assertSurvivesEachReload(site), browser.crashed])
  })
}

async function openInChromium(url) {
  const profile = newProfile()
  const browser = await profile.launch()
  const page = await browser.newPage()
  await page.goto(url, { waitUntil: 'commit' })
  return {
    crashed: new Promise((_, reject) => page.on('crash', () => reject(new Error('The page crashed.')))),
    close: () => browser.close().then(profile.remove),
  }
}

/** Reloads the site's page at each write of a trip, and has the next page finish it. */
async function assertSurvivesEachReload(site) {
  const found = []
  for (let cutAt = 0; ; cutAt++) {
    const notes = []
    const sessionId = `reload-${cutAt}`
    if (await site.run({ sessionId, cutAt }, notes)) break
    const outcome = await site.run({ sessionId }, notes)
    assertPromisesKept(notes, outcome.left)
    found.push(outcome.found)
  }
  assert.ok(found.length >= 12, `only ${found.length} writes`)
  assert.ok(found.some(({ unfinished }) => unfinished))
  assert.ok(found.some(({ pending }) => pending.includes('approve')))
}
