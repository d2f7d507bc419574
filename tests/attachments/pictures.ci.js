import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'

const browser = await startBrowser()
after(() => browser.close())
const page = await browser.newPage()

const attach = (picture) =>
  page.evaluate(async (picture) => (await import('/tests/attachments/photos.js')).attach(picture), picture)

function assertHas(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected)
}

test("in a worker, a phone's photo is scaled, and its pixels are turned upright", async () => {
  const photo = await page.evaluate(() => {
    const code = `import { attach } from '${location.origin}/tests/attachments/photos.js'
      postMessage(await attach({ width: 4032, height: 3024, orientation: 6 }))`
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: 'text/javascript' })), { type: 'module' })
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data)
      worker.onerror = ({ message }) => reject(new Error(message))
    })
  })
  assertHas(photo, { format: 'jpeg', size: [1500, 2000], red: 'top right', hasExif: false })
})

test('a small photo is turned upright too, from each orientation and in either byte order', async () => {
  const corners = ['top right', 'bottom right', 'bottom left', 'top left', 'top right', 'bottom right', 'bottom left']
  for (const [n, red] of corners.entries()) {
    for (const isLittleEndian of [true, false]) {
      const photo = await attach({ width: 80, height: 40, orientation: n + 2, isLittleEndian })
      assertHas(photo, { size: n < 3 ? [80, 40] : [40, 80], red, hasExif: false })
    }
  }
})

test('a small picture that is upright is left byte for byte', async () => {
  for (const format of ['jpeg', 'png', 'webp']) {
    assertHas(await attach({ width: 2000, height: 20, type: `image/${format}` }), { format, isUntouched: true })
  }
  for (const isLittleEndian of [true, false]) {
    assertHas(await attach({ width: 80, height: 40, orientation: 1, isLittleEndian }), { isUntouched: true })
  }
})

test('transparency is kept, in a picture that has too many pixels or too many bytes', async () => {
  const kept = { format: 'png', red: 'top left', clear: 'bottom right' }
  assertHas(await attach({ width: 4000, height: 100, type: 'image/webp', clear: true }), { ...kept, size: [2000, 50] })
  const heavy = await attach({ width: 1200, height: 1200, type: 'image/png', clear: true, noise: true })
  assertHas(heavy, kept)
  assert.ok(heavy.bytesBefore > 3_750_000 && heavy.bytes <= 3_750_000, JSON.stringify(heavy))
})

test('a very thin picture keeps a pixel', async () => {
  assertHas(await attach({ width: 9000, height: 1, type: 'image/png' }), { size: [2000, 1] })
})

test('a format that only the browser reads is converted', async () => {
  const redPixel = 'Qk06AAAAAAAAADYAAAAoAAAAAQAAAAEAAAABABgAAAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAD/AA=='
  assertHas(await attach({ name: 'scan.bmp', base64: redPixel }), { format: 'jpeg', size: [1, 1], red: 'top left' })
})

test('a picture that the browser cannot read is refused by name', async () => {
  const heic = Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic', 'latin1').toString('base64')
  assert.match(
    (await attach({ name: 'IMG_2.HEIC', base64: heic })).error,
    /^"IMG_2\.HEIC" is a picture that this browser cannot/,
  )
  assert.match(
    (await attach({ width: 80, height: 40, type: 'image/png', cutAt: 20 })).error,
    /^"IMG_1\.JPG" is a picture/,
  )
})
