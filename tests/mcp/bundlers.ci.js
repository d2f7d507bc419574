// Each version of the MCP SDK is an optional peer. With no bundler settings, an app builds with either, both or neither.
import assert from 'node:assert/strict'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, describe, test } from 'node:test'
import { promisify } from 'node:util'
import * as esbuild from 'esbuild'
import manifest from '../../package.json' with { type: 'json' }
import { filesIn, replaceFile } from '../../scripts/lib/files.js'
import { root } from '../../scripts/lib/shell.js'
import { startBrowser } from '../../test-support/browser.js'
import { startMcpServer } from '../../test-support/mcp-server.js'
import { createProject, serveFolder, serveWithNext, tempFolder, writePage } from '../../test-support/project.js'
import { vite, webpack } from '../packaging/tools/index.js'

const SCOPE = '@modelcontextprotocol/'
const pinned = (name) => `${SCOPE}${name}@${manifest.devDependencies[SCOPE + name]}`

/** The apps are installed side by side in this folder, so that one build of Next.js can have a page for each. */
const site = tempFolder()

const APPS = [
  { title: 'without an SDK', sdks: [], outcome: /could not load "@modelcontextprotocol\/sdk". Install it/ },
  { title: 'with version 1', sdks: ['sdk'] },
  { title: 'with both versions', sdks: ['sdk', 'client'] },
  { title: 'with version 2', sdks: ['client'] },
].map((app, n) => ({ ...app, project: join(site, `project-${n}`) }))

let browser, server, newServer
before(async () => {
  ;[browser, server, newServer] = await Promise.all([
    startBrowser(),
    startMcpServer({ order: {} }),
    startMcpServer({ order: {} }, { legacy: 'reject' }),
  ])
  for (const { project, sdks } of APPS) {
    await createProject(['tests/mcp/app'], { folder: project, packages: sdks.map(pinned) })
  }
})
after(() => Promise.all([browser?.close(), server?.stop(), newServer?.stop()]))

async function assertOutcomeAt(t, url, { sdks, outcome = /^order$/ }) {
  const page = await browser.newPage({ url: `${url}?mcp=${(sdks.includes('client') ? newServer : server).url}` })
  t.after(() => page.close())
  assert.match(await page.locator('output').textContent(), outcome)
}

/** Each builds an entry into a folder that has an index.html, and gives its warnings about the SDK. */
const BUNDLERS = {
  async esbuild(project, entry, outdir) {
    const options = { absWorkingDir: project, entryPoints: { main: entry }, outdir, bundle: true, minify: true }
    const { warnings } = await esbuild.build(options)
    writePage(outdir, 'main.js')
    return warnings
  },
  async vite(project, entry, outDir) {
    const warnings = []
    writePage(project, `/${entry}`)
    const rollupOptions = { onwarn: (warning) => warnings.push(warning.message) }
    await vite.build({ root: project, logLevel: 'error', build: { outDir, rollupOptions } })
    return warnings.filter((message) => message.includes(SCOPE))
  },
  async webpack(project, entry, path) {
    const options = { mode: 'production', context: project, entry: `./${entry}`, output: { path } }
    const { errors, warnings } = (await promisify(webpack)(options)).compilation
    assert.deepEqual(errors, [])
    writePage(path, 'main.js')
    return warnings.map(({ message }) => message).filter((message) => message.includes(SCOPE))
  },
}

for (const app of APPS) {
  const { title, project } = app
  describe(title, () => {
    for (const [name, bundle] of Object.entries(BUNDLERS)) {
      test(`${name} builds an app that uses McpClient`, async (t) => {
        const folder = tempFolder()
        await bundle(project, 'src/used.js', folder)
        await assertOutcomeAt(t, `${await serveFolder(t, folder)}/index.html`, app)
      })

      test(`${name} puts nothing of it in an app that does not, and has no warning`, async () => {
        const folder = tempFolder()
        assert.deepEqual(await bundle(project, 'src/unused.js', folder), [])
        const hasMcp = (file) => /tools\/list|McpClient could not/.test(readFileSync(join(folder, file), 'utf8'))
        assert.deepEqual(filesIn(folder).filter(hasMcp), [])
      })
    }

    test("vite's dev server", async (t) => {
      writePage(project, '/src/used.js')
      const options = { root: project, cacheDir: tempFolder(), logLevel: 'error', server: { host: '127.0.0.1' } }
      const devServer = await (await vite.createServer(options)).listen()
      t.after(() => devServer.close())
      await assertOutcomeAt(t, devServer.resolvedUrls.local[0], app)
    })
  })
}

test('Next.js', async (t) => {
  cpSync(join(root, 'tests/mcp/app/package.json'), join(site, 'package.json'))
  cpSync(join(root, 'tests/packaging/next/app/layout.js'), join(site, 'app/layout.js'))
  for (const n of APPS.keys()) {
    replaceFile(join(site, `app/${n}/page.js`), `export { default } from '../../project-${n}/src/page.js'`)
  }
  const url = await serveWithNext(t, site)
  for (const [n, app] of APPS.entries()) await t.test(app.title, (t) => assertOutcomeAt(t, `${url}/${n}`, app))
})
