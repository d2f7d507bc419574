// The cache, locks and CORS in Chromium, with a fake engine.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { startBrowser } from '../../../test-support/browser.js'
import { digest, file, gguf, startHost } from './file-server.js'
import FORMAT_1 from './format-1.json' with { type: 'json' }

const MB = 1 << 20
const [A, B, LARGE] = [gguf(9000, 'a'), gguf(9000, 'b'), gguf(20 * MB)]

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

async function newPage(t) {
  const page = await browser.newPage()
  t.after(() => page.close())
  return page
}

/** Runs in the page. Loads a new model, and gives the digest of the file that its engine got, or else the error. */
async function load({ fake, stopAt, failure, byAgent, ...options }) {
  const { Agent } = await import('belay-agents')
  const { WllamaModel } = await import('belay-agents/models/local')
  const { fakeWllama } = await import('/tests/local/wllama/fake-wllama.js')
  const { Wllama, seen } = fakeWllama({ ...fake, onLoad: () => failure && Promise.reject(new Error(failure)) })
  const stop = new AbortController()
  const onProgress = (progress) => {
    globalThis.loadedBytes = progress?.loadedBytes
    if (progress?.stage === stopAt && stopAt) stop.abort()
  }
  globalThis.model = new WllamaModel({ Wllama, onProgress, ...options })
  try {
    await (byAgent ? new Agent({ model }).invoke('Hi') : model.load({ cancelSignal: stop.signal }))
  } catch ({ name, message, diagnosis }) {
    return { name, message, diagnosis }
  }
  const hash = await crypto.subtle.digest('SHA-256', await seen.loads[0].files[0].arrayBuffer())
  return new Uint8Array(hash).toHex()
}

/** Runs in the page. Gives each stored file's path, with a record's text or a piece's size. */
async function stored() {
  const files = {}
  for await (const folder of (
    await (await navigator.storage.getDirectory()).getDirectoryHandle('belay-models')
  ).values()) {
    for await (const handle of folder.values()) {
      const file = await handle.getFile()
      files[`${folder.name}/${file.name}`] = file.name.endsWith('.json') ? await file.text() : file.size
    }
  }
  return files
}

/** Runs in the page. Writes each text to its path. */
async function store(files) {
  const root = await (await navigator.storage.getDirectory()).getDirectoryHandle('belay-models', { create: true })
  for (const [path, text] of Object.entries(files)) {
    const [folder, name] = path.split('/')
    const handle = await (await root.getDirectoryHandle(folder, { create: true })).getFileHandle(name, { create: true })
    await new Blob([text]).stream().pipeTo(await handle.createWritable())
  }
}

const at = ({ model, wasm }, options) => ({ model, wasm, ...options })
const isDownloaded = (page) => page.evaluate(() => model.isDownloaded())

describe('the cache', { concurrency: 2 }, () => {
  test('is not reached without CORS, and the error says so', async (t) => {
    const [open, shut] = [await startHost(t, []), await startHost(t, [file(A)], { cors: false })]
    const error = await (await newPage(t)).evaluate(
      load,
      at(open, { model: `${shut.model}?token=dummy-token`, byAgent: true }),
    )
    assert.deepEqual([error.name, error.diagnosis], ['ModelNetworkError', 'cors'])
    assert.match(error.message, /could not download "model".*Probably CORS is not set up/)
    assert.ok(shut.requests.every(({ method, path }) => method === 'GET' || path === '/model.gguf'))
  })

  test('serves a model and its engine with no request, and stores no token', async (t) => {
    const [host, page] = [await startHost(t, [file(A)]), await newPage(t)]
    const options = at(host, { model: `${host.model}?token=dummy-token` })
    assert.equal(await page.evaluate(load, options), digest(A))
    await page.reload()
    assert.equal(await page.evaluate(load, options), digest(A))
    assert.deepEqual(
      host.requests.map(({ path }) => path),
      ['/wllama.wasm', '/model.gguf?token=dummy-token'],
    )
    assert.doesNotMatch(JSON.stringify(await page.evaluate(stored)), /dummy/)

    assert.equal(await isDownloaded(page), true)
    await page.evaluate(() => model.deleteDownload())
    assert.equal(await isDownloaded(page), false)
  })

  test('goes on after a reload, though CORS hides the ETag and the range', async (t) => {
    const host = await startHost(t, [file(LARGE, { until: 12 * MB, ending: 'hold' }), file(LARGE)])
    const page = await newPage(t)
    page.evaluate(load, at(host)).catch(() => {})
    // By its name, since Chromium also lists a piece that is still being written.
    const hasPiece = async () => (await page.evaluate(stored).catch(() => ({})))[`${digest(host.model)}/0`] >= 8 * MB
    while (!(await hasPiece()));
    assert.equal(await isDownloaded(page), false)
    await page.reload()
    assert.equal(await page.evaluate(load, at(host)), digest(LARGE))
    assert.ok(host.starts()[1] >= 8 * MB, `It went on from ${host.starts()}`)
    assert.equal(host.starts().length, 2)
  })

  test('does not splice a new version onto a cancelled download', async (t) => {
    const [host, page] = [await startHost(t, [file(A, { until: 3000 }), file(B)]), await newPage(t)]
    assert.equal((await page.evaluate(load, at(host, { stopAt: 'reconnecting' }))).name, 'AbortError')
    assert.equal(await page.evaluate(load, at(host)), digest(B))
    assert.deepEqual(host.starts(), [0, 3000, 0])
  })

  test('fetches once for two tabs, and a tab takes over from one that closes', async (t) => {
    const host = await startHost(t, [file(A, { until: 3000, ending: 'hold' }), file(A)])
    const first = await newPage(t)
    const openTab = async () => {
      const [tab] = await Promise.all([first.waitForEvent('popup'), first.evaluate(() => void open(location.href))])
      await tab.waitForLoadState()
      return tab
    }
    const [closing, second] = [await openTab(), await openTab()]
    closing.evaluate(load, at(host)).catch(() => {})
    await closing.waitForFunction(() => globalThis.loadedBytes > 0)
    const loads = [first, second].map((page) => page.evaluate(load, at(host)))
    while ((await first.evaluate(() => navigator.locks.query())).pending.length < 2);
    await closing.close()
    assert.deepEqual(await Promise.all(loads), [digest(A), digest(A)])
    assert.equal(host.starts().length, 2)
  })

  test('says that storage is full, and gives back the room', async (t) => {
    const [host, page] = [await startHost(t, [file(LARGE)]), await newPage(t)]
    const devTools = await page.context().newCDPSession(page)
    await devTools.send('Storage.overrideQuotaForOrigin', { origin: browser.url, quotaSize: 10 * MB })
    assert.match((await page.evaluate(load, at(host))).message, /storage is too full for "model" \(21 MB\)/)
    assert.deepEqual(
      Object.keys(await page.evaluate(stored)).filter((path) => path.startsWith(digest(host.model))),
      [],
    )
    assert.equal(await page.evaluate(load, at(host, { cache: false })), digest(LARGE))
  })

  test('goes by cacheKey for a model, and by the release for an engine', async (t) => {
    const [host, page] = [await startHost(t, [file(A)]), await newPage(t)]
    for (const release of ['b1', 'b2']) {
      const options = at(host, { model: `${host.model}?sig=${release}`, cacheKey: 'a', fake: { release } })
      assert.equal(await page.evaluate(load, options), digest(A))
    }
    assert.deepEqual(
      host.requests.map(({ path }) => path),
      ['/wllama.wasm', '/model.gguf?sig=b1', '/wllama.wasm'],
    )
  })

  test('drops a file that the engine finds damaged, but not for a lack of memory', async (t) => {
    const [host, page] = [await startHost(t, [file(A), file(B)]), await newPage(t)]
    await page.evaluate(load, at(host, { failure: 'out of memory' }))
    assert.equal(await isDownloaded(page), true)
    const { message } = await page.evaluate(load, at(host, { failure: 'model is corrupted or incomplete' }))
    assert.match(message, /damaged or incomplete/)
    assert.equal(await page.evaluate(load, at(host)), digest(B))
  })

  test('opens version 1 of its format, whole or begun, and still writes it', async (t) => {
    const page = await newPage(t)
    const body = Buffer.from('GGUFweights')
    const host = await startHost(t, [file(body, { headers: { 'last-modified': 'Tue, 01 Dec 2026 00:00:00 GMT' } })])
    await page.evaluate(store, FORMAT_1)
    for (const cacheKey of ['whole', 'begun', 'new']) {
      assert.equal(await page.evaluate(load, at(host, { cacheKey })), digest(body))
    }
    assert.deepEqual(host.starts(), [4, 0])
    const record = (files, key) => JSON.parse(files[`${digest(`${key} 0`)}/record.json`])
    assert.deepEqual(record(await page.evaluate(stored), 'new'), record(FORMAT_1, 'whole'))
  })

  test('fetches a file again that lacks a piece, or whose record is damaged or newer', async (t) => {
    const [host, page] = [await startHost(t, [file(A)]), await newPage(t)]
    const folder = digest('whole 0')
    const newer = FORMAT_1[`${folder}/record.json`].replace('"version":1', '"version":2')
    for (const [name, text] of [
      ['4', ''],
      ['record.json', '{"vers'],
      ['record.json', newer],
    ]) {
      await page.evaluate(store, { ...FORMAT_1, [`${folder}/${name}`]: text })
      assert.equal(await page.evaluate(load, at(host, { cacheKey: 'whole' })), digest(A))
    }
  })

  test("reads a relative address as fetch does, and keeps to it when the app's route changes", async (t) => {
    const [host, page] = [await startHost(t, [file(A)]), await newPage(t)]
    await page.evaluate(
      async ({ url: href, wasm }) => {
        const { WllamaModel } = await import('belay-agents/models/local')
        const { Wllama } = (await import('/tests/local/wllama/fake-wllama.js')).fakeWllama()
        const base = document.head.appendChild(Object.assign(document.createElement('base'), { href }))
        globalThis.model = new WllamaModel({ Wllama, wasm, model: './model.gguf' })
        await model.download()
        base.remove()
        history.pushState(null, '', '/chat/1')
      },
      at(host, { url: host.url }),
    )
    assert.deepEqual(host.starts(), [0])
    assert.equal(await isDownloaded(page), true)
  })

  test('that lacks the model says at once that the browser is offline', async (t) => {
    const [host, page] = [await startHost(t, []), await newPage(t)]
    // Loopback is never taken to be offline, so this needs a name. The stub keeps any request from leaving.
    await page.evaluate(() => {
      Object.defineProperty(navigator, 'onLine', { value: false })
      globalThis.fetches = 0
      globalThis.fetch = () => Promise.reject(new TypeError('Failed to fetch', fetches++))
    })
    const error = await page.evaluate(load, at(host, { wasm: 'https://models.invalid/wllama.wasm', byAgent: true }))
    assert.equal(error.message.match(/says that it is offline/g).length, 1)
    assert.deepEqual([error.diagnosis, await page.evaluate(() => fetches)], ['offline', 1])
  })

  test('waits for a browser that goes offline midway', async (t) => {
    const [host, page] = [await startHost(t, [file(A, { until: 3000 }), file(A)]), await newPage(t)]
    await page.evaluate((loopback) => {
      const platformFetch = fetch
      let calls = 0
      // Offline for more attempts than a download has while it is online.
      const isOffline = () => calls > 1 && calls < 10
      Object.defineProperty(navigator, 'onLine', { get: () => !isOffline() })
      setInterval(() => dispatchEvent(new Event('online')), 20)
      globalThis.fetch = async (url, init) => {
        if (url !== 'https://models.invalid/model.gguf') return platformFetch(url, init)
        calls++
        if (isOffline()) throw new TypeError('Failed to fetch')
        return platformFetch(loopback, init)
      }
    }, host.model)
    assert.equal(await page.evaluate(load, at(host, { model: 'https://models.invalid/model.gguf' })), digest(A))
    assert.deepEqual(host.starts(), [0, 3000])
  })
})
