// The MCP SDK is an optional peer. With no bundler settings, an app builds without it and gets it bundled with it.
import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { promisify } from 'node:util'
import * as esbuild from 'esbuild'
import manifest from '../../package.json' with { type: 'json' }
import { filesIn } from '../../scripts/lib/files.js'
import { createProject, run, serveFolder, serveWith, tempFolder } from '../packaging/project.js'
import { vite, webpack } from '../packaging/tools/index.js'
import { startBrowser } from '../support/browser.js'
import { startMcpServer } from './server.js'

const SDK = '@modelcontextprotocol/sdk'

let browser, server, project
before(async () => {
  const templates = ['tests/mcp/app', 'tests/packaging/tools']
  ;[browser, server, project] = await Promise.all([
    startBrowser(),
    startMcpServer({ order: {} }),
    createProject(templates),
  ])
})
after(() => Promise.all([browser?.close(), server?.stop()]))

function writePage(folder, script) {
  writeFileSync(join(folder, 'index.html'), `<!doctype html><body><script type="module" src="${script}"></script>`)
}

async function outcomeAt(t, url) {
  const page = await browser.newPage({ url: `${url}?mcp=${server.url}` })
  t.after(() => page.close())
  return page.locator('output').textContent()
}

/** Each builds an entry into a folder that has an index.html, and gives its warnings about the SDK. */
const BUNDLERS = {
  async esbuild(entry, outdir) {
    const options = { absWorkingDir: project, entryPoints: { main: entry }, outdir, bundle: true, minify: true }
    const { warnings } = await esbuild.build(options)
    writePage(outdir, 'main.js')
    return warnings
  },
  async vite(entry, outDir) {
    const warnings = []
    writePage(project, `/${entry}`)
    const rollupOptions = { onwarn: (warning) => warnings.push(warning.message) }
    await vite.build({ root: project, logLevel: 'error', build: { outDir, rollupOptions } })
    return warnings.filter((message) => message.includes(SDK))
  },
  async webpack(entry, path) {
    const options = { mode: 'production', context: project, entry: `./${entry}`, output: { path } }
    const { errors, warnings } = (await promisify(webpack)(options)).compilation
    assert.deepEqual(errors, [])
    writePage(path, 'main.js')
    return warnings.map(({ message }) => message).filter((message) => message.includes(SDK))
  },
}

for (const isInstalled of [false, true]) {
  describe(isInstalled ? 'with the SDK' : 'without the SDK', () => {
    const outcome = isInstalled ? /^order$/ : /could not load "@modelcontextprotocol\/sdk". Install it/
    before(() => isInstalled && run(project, ['npm', 'install', `${SDK}@${manifest.devDependencies[SDK]}`]))

    for (const [name, bundle] of Object.entries(BUNDLERS)) {
      test(`${name} builds an app that uses McpClient`, async (t) => {
        const folder = tempFolder()
        await bundle('src/used.js', folder)
        assert.match(await outcomeAt(t, `${await serveFolder(t, folder)}/index.html`), outcome)
      })

      test(`${name} puts nothing of it in an app that does not, and has no warning`, async () => {
        const folder = tempFolder()
        assert.deepEqual(await bundle('src/unused.js', folder), [])
        const hasMcp = (file) => /tools\/list|McpClient could not/.test(readFileSync(join(folder, file), 'utf8'))
        assert.deepEqual(filesIn(folder).filter(hasMcp), [])
      })
    }

    test("vite's dev server", async (t) => {
      writePage(project, '/src/used.js')
      const options = { root: project, cacheDir: tempFolder(), logLevel: 'error', server: { host: '127.0.0.1' } }
      const site = await (await vite.createServer(options)).listen()
      t.after(() => site.close())
      assert.match(await outcomeAt(t, site.resolvedUrls.local[0]), outcome)
    })

    test('Next.js', async (t) => {
      const next = join(project, 'node_modules/.bin/next')
      rmSync(join(project, '.next'), { recursive: true, force: true })
      await run(project, [next, 'build'])
      const url = await serveWith(t, project, [next, 'start', '--hostname', '127.0.0.1', '--port', '0'])
      assert.match(await outcomeAt(t, url), outcome)
    })
  })
}
