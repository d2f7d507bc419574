import { after, before } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'

/** One page for a file. Gives a function that sets its body, and makes a `reader` of it. */
export function pagesWithReader(browserOptions) {
  let browser
  let page
  before(async () => {
    browser = await startBrowser(browserOptions)
    page = await browser.newPage()
  })
  after(() => browser?.close())

  return async (html, options = {}) => {
    await page.evaluate(
      async ([html, options]) => {
        await import('belay-agents')
        const { PageReader } = await import('/pkg/page/outline/reader.js')
        document.body = document.createElement('body')
        document.body.setHTMLUnsafe(html)
        await Promise.all(
          [...document.querySelectorAll('iframe')].map(
            (frame) => new Promise((done) => frame.addEventListener('load', done)),
          ),
        )
        globalThis.reader = new PageReader(options)
      },
      [html, options],
    )
    return page
  }
}

export const read = (page, from) => page.evaluate((from) => reader.read(from), from)

/** Without the title and the address, and with `[ref]` for each ref. */
export const linesOf = (text) =>
  text
    .replace(/^Page: .*\nURL: .*\n/, '')
    .replace(/\[ref=e\d+\]/g, '[ref]')
    .split('\n')

export const refIn = (text, name) =>
  text
    .split('\n')
    .find((line) => line.includes(`"${name}"`))
    .match(/\[ref=(e\d+)\]/)[1]
