// Each version of the MCP SDK is an optional peer. With no bundler settings, an app builds with either, both or neither.
import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { promisify } from 'node:util'
import * as esbuild from 'esbuild'
import manifest from '../../package.json' with { type: 'json' }
import { filesIn } from '../../scripts/lib/files.js'
import { startBrowser } from '../../test-support/browser.js'
import { startMcpServer } from '../../test-support/mcp-server.js'
import { createProject, run, serveFolder, serveWith, tempFolder } from '../../test-support/project.js'
import { vite, webpack } from '../packaging/tools/index.js'

const SCOPE = '@modelcontextprotocol/'
const pinned = (name) => `${SCOPE}${name}@${manifest.devDependencies[SCOPE + name]}`

let browser, server, newServer, project
before(async () => {
  const templates = ['tests/mcp/app', 'tests/packaging/tools']
  ;[browser, server, newServer, project] = await Promise.all([
    startBrowser(),
    startMcpServer({ order: {} }),
    startMcpServer({ order: {} }, { legacy: 'reject' }),
    createProject(templates),
  ])
})
after(() => Promise.all([browser?.close(), server?.stop(), newServer?.stop()]))

function writePage(folder, script) {
  writeFileSync(join(folder, 'index.html'), `<!doctype html><body><script type="module" src="${script}"></script>`)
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
    return warnings.filter((message) => message.includes(SCOPE))
  },
  async webpack(entry, path) {
    const options = { mode: 'production', context: project, entry: `./${entry}`, output: { path } }
    const { errors, warnings } = (await promisify(webpack)(options)).compilation
    assert.deepEqual(errors, [])
    writePage(path, 'main.js')
    return warnings.map(({ message }) => message).filter((message) => message.includes(SCOPE))
  },
}

/** Each has the packages of the one before it, but for what it `adds` or `drops`. */
const APPS = {
  'without an SDK': { outcome: /could not load "@modelcontextprotocol\/sdk". Install it/ },
  'with version 1': { adds: 'sdk' },
  'with both versions': { adds: 'client', isServerNew: true },
  'with version 2': { drops: 'sdk', isServerNew: true },
}

for (const [title, { adds, drops, isServerNew, outcome = /^order$/ }] of Object.entries(APPS)) {
  describe(title, () => {
    before(async () => {
      if (adds) await run(project, ['npm', 'install', pinned(adds)])
      // `npm uninstall` keeps a package that is still an optional peer.
      if (drops) rmSync(join(project, 'node_modules', SCOPE + drops), { recursive: true })
    })

    async function outcomeAt(t, url) {
      const page = await browser.newPage({ url: `${url}?mcp=${(isServerNew ? newServer : server).url}` })
      t.after(() => page.close())
      return page.locator('output').textContent()
    }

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
