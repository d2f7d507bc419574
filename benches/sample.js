// Takes one sample: a fresh renderer, a site for the app, and a model's server on another origin.
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen, sendFile } from '../scripts/lib/http.js'
import { PHOTO_MARK } from './page/photo.js'
import { MESSAGE_MARK, textReply } from './workloads.js'

/** Lets the new page's own start-up work finish. */
const SETTLE_MS = 40
/** Lets the allocator hand freed memory back. */
const RELEASE_MS = 500

/**
 * Gives `{ ms, longestTaskMs, memoryMB, keptMB }`, or `{ ms, isCutOff }` if it takes longer than `limitMs`. Throws if the
 * app's output is wrong.
 */
export async function takeSample(browser, { files, protocol, workload, modelOptions, limitMs, ...watching }) {
  const { clock, profileTo, measuresKept } = watching
  const { isColdStart, photos, earlierToolTurns } = workload
  const [site, model] = await Promise.all([serveApp(files, workload), serveModel(protocol, workload)])
  const page = await browser.newPage(site.url)
  try {
    const urls = { appUrl: '/app.js', historyUrl: '/history', url: model.url, warmUpUrl: `${model.url}/warm-up` }
    const options = JSON.stringify({ ...urls, protocol, modelOptions, isColdStart, photos, earlierToolTurns })
    await page.evaluate(
      `import('/page/sample.js').then(async ({ ready }) => { self.sample = await ready(${options}) })`,
    )
    const memoryKept = measuresKept && (await watchKept(browser, page))
    await page.evaluate('sample.leadIn()')
    await sleep(SETTLE_MS)

    const memoryGrowth = await watchMemory(browser)
    const cpuTime = clock === 'cpu' && (await watchCpu(page))
    const saveProfile = profileTo && (await profile(page, profileTo))
    const running = page.evaluate('sample.run().then((result) => { self.result = result })').then(() => true)
    if (!(await Promise.race([running, sleep(limitMs, false, { ref: false })]))) return { ms: limitMs, isCutOff: true }
    const measured = { ...(cpuTime && { ms: await cpuTime() }), memoryMB: memoryGrowth() }
    if (saveProfile) await saveProfile()

    const { text, deltas, ...timed } = await page.evaluate('result')
    check(workload, { text, deltas, request: model.lastRequest() })
    return { ...timed, ...measured, ...(memoryKept && { keptMB: await memoryKept() }) }
  } finally {
    await page.close()
    await Promise.all([site.close(), model.close()])
  }
}

function check({ expected, history = [], photos }, { text, deltas, request }) {
  if (text !== expected.text) throw new Error('its output is wrong')
  if (deltas !== expected.deltas) throw new Error(`it gave ${deltas} deltas of ${expected.deltas}`)
  const sent = request.split(MESSAGE_MARK).length - 1
  if (sent !== history.length) throw new Error(`it sent ${sent} messages of ${history.length}`)
  const isWhole = (base64) => base64.indexOf('"') + PHOTO_MARK.length === Math.ceil(photos.bytes / 3) * 4
  const sentPhotos = photos && request.split(PHOTO_MARK).slice(1).filter(isWhole).length
  if (sentPhotos !== photos?.count) throw new Error(`it sent ${sentPhotos} photos of ${photos.count}`)
}

function serveApp(files, { history = [] }) {
  return listen(({ url }, response) => {
    const send = (type, body) => response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body)
    if (url === '/') send('text/html', '<!doctype html><link rel="icon" href="data:,">')
    else if (url === '/history') send('application/json', JSON.stringify(history))
    else if (files.has(url.slice(1))) send('text/javascript', files.get(url.slice(1)).code)
    else sendFile(response, url, { '/page/': 'benches/page' })
  })
}

async function serveModel(protocol, workload) {
  const warmUp = textReply(protocol, 1)
  const replies = workload.replies?.values()
  let received = []
  const server = await listen(async (request, response) => {
    response.setHeader('access-control-allow-origin', '*')
    response.setHeader('access-control-allow-headers', request.headers['access-control-request-headers'] ?? '')
    if (request.method === 'OPTIONS') return response.end()
    received = []
    await once(
      request.on('data', (chunk) => received.push(chunk)),
      'end',
    )
    const reply = request.url.startsWith('/warm-up') ? warmUp : (replies?.next().value ?? workload)
    const { body, contentType, pieceBytes = body.length } = reply
    response.writeHead(200, { 'content-type': contentType })
    for (let at = 0; at < body.length && !response.destroyed; at += pieceBytes) {
      await new Promise((written) => response.write(body.subarray(at, at + pieceBytes), written))
    }
    response.end()
  })
  return { ...server, lastRequest: () => Buffer.concat(received).toString() }
}

/** How far the renderer's resident memory rises at its peak. Only Linux tells. */
async function watchMemory(browser) {
  if (process.platform !== 'linux') return () => undefined
  const growth = await watchRenderers(browser, 'VmRSS')
  return () => growth('VmHWM')
}

/** How much more the renderer holds than now, once the app has been dropped and its garbage collected. */
async function watchKept(browser, page) {
  if (process.platform !== 'linux') return () => undefined
  const collect = async () => {
    await page.send('HeapProfiler.collectGarbage')
    await page.send('Memory.simulatePressureNotification', { level: 'critical' })
    await sleep(RELEASE_MS)
  }
  await collect()
  // Not all that is resident, which includes whatever pages of Chromium's own program have been touched.
  const growth = await watchRenderers(browser, 'RssAnon')
  return async () => {
    await page.evaluate('delete self.sample')
    await collect()
    await collect()
    return growth('RssAnon')
  }
}

/** Gives a function that says how far a figure is above what `from` is now. */
async function watchRenderers(browser, from) {
  const { processInfo } = await browser.send('SystemInfo.getProcessInfo')
  const renderers = processInfo.filter(({ type }) => type === 'renderer').map(({ id }) => [id, megabytes(id, from)])
  return (field) => Math.max(...renderers.map(([id, before]) => megabytes(id, field) - before || 0))
}

function megabytes(pid, field) {
  try {
    return readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1] / 1000
  } catch {
    // The renderer of an earlier sample, on its way out.
    return Number.NaN
  }
}

async function watchCpu(page) {
  await page.send('Performance.enable')
  const seconds = async () =>
    (await page.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime').value
  const before = await seconds()
  return async () => ((await seconds()) - before) * 1000
}

async function profile(page, path) {
  await page.send('Profiler.enable')
  await page.send('Profiler.setSamplingInterval', { interval: 200 })
  await page.send('Profiler.start')
  return async () => writeFileSync(path, JSON.stringify((await page.send('Profiler.stop')).profile))
}
