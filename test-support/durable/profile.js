import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { chromium } from 'playwright-core'
import { launchOptions } from '../chromium.js'

/** A name for loopback that the browser does not count as secure. */
export const PLAIN_HOST = 'plain.test'

/** Ends a profile's browser as a crash does, with no chance to finish anything. */
export async function kill(browser) {
  const session = await browser.browser().newBrowserCDPSession()
  const { processInfo } = await session.send('SystemInfo.getProcessInfo')
  const closed = once(browser, 'close')
  // Playwright makes the browser the leader of a process group.
  process.kill(-processInfo.find(({ type }) => type === 'browser').id, 'SIGKILL')
  await closed
}

/** A Chromium profile on disk. Playwright's usual contexts keep IndexedDB in memory. */
export function newProfile() {
  const folder = mkdtempSync(join(tmpdir(), 'belay-profile-'))
  const options = { ...launchOptions({ hostRules: [`MAP ${PLAIN_HOST} 127.0.0.1`] }), timeout: 0 }
  return {
    async launch() {
      const browser = await chromium.launchPersistentContext(folder, options)
      browser.setDefaultTimeout(0)
      return browser
    },
    remove: () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
  }
}
