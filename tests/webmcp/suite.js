// The same cases on each implementation of WebMCP.
import { after, before, describe, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { offeringCases } from './offering.js'
import { usingCases } from './using.js'

/** `implementations` are names of the set-ups in `stage.js`. */
export async function testOn(...implementations) {
  const browser = await startBrowser({ bundled: ['@mcp-b/webmcp-polyfill'], flags: ['--enable-features=WebMCP'] })
  after(() => browser.close())
  const page = await browser.newPage()

  for (const implementation of implementations) {
    describe(implementation, () => {
      async function reload() {
        await page.reload()
        await page.evaluate(async (name) => (await import('/tests/webmcp/stage.js')).setUp(name), implementation)
      }
      before(reload)

      /** Runs `work` in the page, with the stage of `stage.js`. */
      const inPage = (work) => page.evaluate(`(${work})(stage)`)
      const it = (name, run) =>
        test(name, { timeout: 120_000 }, async () => {
          await inPage(({ reset }) => reset())
          await run()
        })
      const setting = { it, inPage, reload, page, implementation, isPolyfill: implementation === 'the polyfill' }
      describe('using', () => usingCases(setting))
      describe('offering', () => offeringCases(setting))
    })
  }
}
