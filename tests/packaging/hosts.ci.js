// The packed tarball runs an agent wherever users put it, with no plugin, no configuration and none of its peers.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { promisify } from 'node:util'
import * as esbuild from 'esbuild'
import { filesIn } from '../../scripts/lib/files.js'
import { startBrowser } from '../../test-support/browser.js'
import { run, serveFolder, serveWithNext, tempFolder, writePage } from '../../test-support/project.js'
import { createApp } from './app.js'
import { ANSWER, startModel } from './model.js'
import { vite, webpack } from './tools/index.js'

let browser, model, project
before(async () => {
  ;[browser, model, project] = await Promise.all([startBrowser(), startModel(), createApp()])
})
after(() => Promise.all([browser?.close(), model?.close()]))

/** What the page at `url` shows once its agent is done, or the first error that it leaves uncaught. */
async function outcomeAt(t, url) {
  const page = await browser.newPage()
  t.after(() => page.close())
  const uncaught = new Promise((resolve) => page.on('pageerror', resolve))
  await page.goto(`${url}?model=${model.url}`)
  return Promise.race([page.locator('output').textContent(), uncaught])
}

const outcomeOfFolder = async (t, folder, headers) =>
  outcomeAt(t, `${await serveFolder(t, folder, headers)}/index.html`)

/** Each builds one entry of the app into a folder that has an index.html. */
const BUNDLERS = {
  async vite(entry, outDir) {
    writePage(project, `/${entry}`)
    await vite.build({ root: project, logLevel: 'error', build: { outDir } })
  },
  async webpack(entry, path) {
    const stats = await promisify(webpack)({
      mode: 'production',
      context: project,
      entry: `./${entry}`,
      output: { path },
    })
    const { errors, warnings } = stats.compilation
    const aboutSize = /size limit|performance recommendations/
    // That app keeps every export, so it has an McpClient and no SDK for it.
    const isFair = (message) => entry === 'src/index.js' && message.includes("resolve '@modelcontextprotocol/")
    const messages = warnings.map(({ message }) => message).filter((each) => !aboutSize.test(each) && !isFair(each))
    assert.deepEqual([...errors, ...messages], [])
    writePage(path, 'main.js')
  },
  async esbuild(entry, outdir) {
    const loader = entry.includes('slim') ? { '.wasm': 'file' } : {}
    const options = { absWorkingDir: project, entryPoints: { main: entry }, outdir, bundle: true, minify: true, loader }
    assert.deepEqual((await esbuild.build(options)).warnings, [])
    writePage(outdir, 'main.js')
  },
}

test('installing the package installs nothing else', () => {
  const installed = readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))
  assert.deepEqual(installed, ['belay-agents'])
})

test('Node', async () => {
  assert.equal(await run(project, ['node', 'src/node.js', model.url]), ANSWER)
})

for (const [bundler, bundle] of Object.entries(BUNDLERS)) {
  const scriptBytes = {}
  const entries = { 'every entry': 'src/index.js', 'named imports': 'src/named.js', slim: `src/slim-${bundler}.js` }

  for (const [name, entry] of Object.entries(entries)) {
    test(`${bundler} build, ${name}`, async (t) => {
      const folder = tempFolder()
      await bundle(entry, folder)
      assert.equal(await outcomeOfFolder(t, folder), ANSWER)

      const files = (extension) => filesIn(folder).filter((file) => file.endsWith(extension))
      assert.equal(files('.wasm').length, name === 'slim' ? 1 : 0)
      scriptBytes[name] = Buffer.concat(files('.js').map((file) => readFileSync(join(folder, file)))).length
    })
  }

  test(`${bundler} leaves the inlined wasm out of a slim app`, () => {
    assert.ok(scriptBytes.slim < scriptBytes['named imports'] / 2, JSON.stringify(scriptBytes))
  })
}

for (const entry of ['src/index.js', 'src/slim-vite.js']) {
  test(`vite dev, ${entry}`, async (t) => {
    writePage(project, `/${entry}`)
    const options = { root: project, cacheDir: tempFolder(), logLevel: 'error', server: { host: '127.0.0.1' } }
    const server = await (await vite.createServer(options)).listen()
    t.after(() => server.close())
    assert.equal(await outcomeAt(t, server.resolvedUrls.local[0]), ANSWER)
  })
}

for (const script of ['unbundled/page.js', 'unbundled/slim.js']) {
  const under = (sources) => ({ 'content-security-policy': `script-src ${sources}` })

  test(`a module script, ${script}`, async (t) => {
    writePage(project, script)
    assert.equal(await outcomeOfFolder(t, project), ANSWER)
  })

  test(`a CSP needs 'wasm-unsafe-eval' and no more, and the error says so, ${script}`, async (t) => {
    writePage(project, script)
    assert.equal(await outcomeOfFolder(t, project, under("'self' 'wasm-unsafe-eval'")), ANSWER)
    assert.match(await outcomeOfFolder(t, project, under("'self'")), /add 'wasm-unsafe-eval' to its script-src/)
  })
}

for (const kind of ['module worker', 'service worker']) {
  test(`a ${kind}`, { timeout: 120_000 }, async (t) => {
    writePage(project)
    const page = await browser.newPage({ url: `${await serveFolder(t, project)}/index.html` })
    t.after(() => page.close())
    assert.equal(await page.evaluate(askWorker, { kind, baseURL: model.url }), ANSWER)
  })
}

/** Runs in the page. It posts at once, because a worker that awaits while it starts would lose the message. */
async function askWorker({ kind, baseURL }) {
  const script = ['/unbundled/worker.js', { type: 'module' }]
  const worker =
    kind === 'module worker' ? new Worker(...script) : (await navigator.serviceWorker.register(...script)).installing
  const { port1, port2 } = new MessageChannel()
  worker.postMessage(baseURL, [port2])
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data)
    worker.onerror = ({ message }) => resolve(`The worker failed: ${message}`)
  })
}

test('Next.js, on the server and in the page that it rendered', async (t) => {
  const site = await createApp({ templates: ['tests/packaging/next'] })
  const url = await serveWithNext(t, site)
  const peers = ['zod', '@modelcontextprotocol', '@opentelemetry']
  assert.deepEqual(
    readdirSync(join(site, 'node_modules')).filter((name) => peers.includes(name)),
    [],
  )

  const html = await (await fetch(`${url}/?model=${model.url}`)).text()
  assert.ok(html.includes(`<p id="server">${ANSWER}</p>`), html)
  assert.ok(html.includes('<p id="client">0 messages</p>'), html)
  assert.equal(await outcomeAt(t, url), ANSWER)
})
