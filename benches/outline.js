// How long a reading of a large page takes in Chromium, and how long its outline is, beside Playwright's `ariaSnapshot`.
//
//   node benches/outline.js
//
// Times are the main thread's CPU time. They depend on the machine: compare only the ratios within one run.
import { startBrowser } from '../test-support/browser.js'

const ROUNDS = 5

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('')
const table = (rows, last) =>
  `<form><label>Town <input></label><table>${times(rows, (n) => `<tr><td>Item ${n}<td>£${n}.00<td>${last(n)}`)}</table><button>Order</button></form>`

const PAGES = {
  'a form with 200 rows': table(200, () => '<button>Add</button>'),
  'a table of buttons': table(2000, () => '<button>Add</button>'),
  'a table of fields': table(2000, (n) => `<input name="count${n}" aria-label="Count" value="1">`),
  'a list of cards': `<ul>${times(1250, (n) => `<li class="card"><div><h3><a href="/${n}">Item ${n}</a></h3><p>A <b>good</b> thing</p><span>£${n}</span><button>Add</button></div>`)}</ul>`,
}

const browser = await startBrowser()
const rows = {}
try {
  for (const [name, html] of Object.entries(PAGES)) rows[name] = await measure(html)
} finally {
  await browser.close()
}
console.log(`CPU time in ms: the first reading of the page, and the median of ${ROUNDS} more`)
console.table(rows)

async function measure(html) {
  const page = await browser.newPage()
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  const clock = async () =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value
  const timed = async (work) => {
    const start = await clock()
    const { length } = await work()
    return { length, ms: Math.round(((await clock()) - start) * 1000) }
  }

  const elements = await page.evaluate(async (html) => {
    await import('belay-agents')
    const { PageReader } = await import('/pkg/page/outline/reader.js')
    globalThis.reader = new PageReader()
    // The wasm's start and the page's layout are not the reading's work.
    reader.mask('')
    document.body.innerHTML = html
    await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))
    return document.body.querySelectorAll('*').length
  }, html)
  const readings = []
  for (let round = 0; round <= ROUNDS; round++) readings.push(await timed(() => page.evaluate(() => reader.read())))
  const [first, ...later] = readings
  const theirs = await timed(() => page.locator('body').ariaSnapshot())
  await page.close()
  const median = later.map(({ ms }) => ms).sort((one, other) => one - other)[ROUNDS >> 1]
  return {
    elements,
    first: first.ms,
    later: median,
    Playwright: theirs.ms,
    characters: first.length,
    "Playwright's": theirs.length,
  }
}
