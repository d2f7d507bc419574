// A page that is offline. Only Chromium can be told to be, and loopback is exempt, so the server goes by a `.test` name.
import assert from 'node:assert/strict'
import { WAYS } from './cancel.js'

/** One tab for each of the two kinds of case, and a promise for each run that is to be waited for in the first. */
const tabs = {}
const waits = []

const appliesTo = ({ engine }) => Boolean(engine.newTab)

export const OFFLINE = [
  {
    name: 'offline and back',
    appliesTo,
    async play(stage) {
      const url = await goOffline(stage, 'comesBack')
      // More failures than the default strategy has attempts.
      waits.push(stage.start({ url }).then(() => stage.reached('retry 7')))
      // The tab comes back for all at once.
      for (const wait of waits) await wait
      await stage.engine.setOffline(false)

      const outcome = await stage.outcome()
      await stage.assertSurvived(outcome)
      assert.ok(outcome.retries.length >= 7)
      assert.equal(outcome.retries[0].diagnosis, 'offline')
      assert.equal(stage.server.counts.probes, 0)
    },
  },
  ...WAYS.map((by) => ({
    name: `a stop by ${by} while offline`,
    appliesTo,
    async play(stage) {
      const outcome = await stage.run({ url: await goOffline(stage, 'staysOffline'), cancel: { by, at: 'retry 1' } })
      await stage.assertStopped(by, outcome)
      assert.equal(outcome.retries[0].diagnosis, 'offline')
    },
  })),
]

/** Moves the stage to a tab that is offline, and gives the URL of a healthy server. */
async function goOffline(stage, tabName) {
  tabs[tabName] ??= stage.engine.newTab().then(async (tab) => {
    await tab.setOffline(true)
    return tab
  })
  const [tab, { url }] = await Promise.all([tabs[tabName], stage.serve()])
  stage.engine = tab
  return url.replace('127.0.0.1', 'model.test')
}
