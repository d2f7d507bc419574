// Headless Chromium, and a blank loopback page that imports the built package through an import map.
import { builtinModules } from 'node:module'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'
import { listen, packageImports, sendFile } from '../scripts/lib/http.js'
import { root } from '../scripts/lib/shell.js'
import { launchOptions } from './chromium.js'
import { joinedPackage } from './joined-package.js'

const FOLDERS = {
  '/tests/': 'tests',
  '/test-support/': 'test-support',
  '/benches/': 'benches',
  '/zod/': 'node_modules/zod',
}

/** Generous, because it only bounds a test that is already failing, and machines are often overloaded. */
const PATIENCE_MS = 120_000

/**
 * Starts the browser. Page code can import `belay-agents` and its subpaths, `zod`, and files such as
 * `/test-support/providers/bedrock-wire.js`.
 *
 *     const browser = await startBrowser()
 *     after(() => browser.close())
 *     const page = await browser.newPage()
 *     await page.evaluate(async () => { const { Agent } = await import('belay-agents') })
 *
 * @param {object} [options]
 * @param {string[]} [options.bundled] Further npm modules for page code to import.
 * @param {string[]} [options.hosts] Hosts that may be reached besides loopback.
 * @param {string[]} [options.flags] Further flags for Chromium.
 * @param {boolean} [options.asShipped] Serves pkg/ itself, and not the joined copy that loads sooner.
 */
export async function startBrowser({ bundled = [], hosts = [], flags = [], asShipped = false } = {}) {
  const bundles = await bundle(['@smithy/eventstream-codec', ...bundled])
  const hostRules = hosts.map((host) => `EXCLUDE ${host}`)
  const browser = await chromium.launch({ ...launchOptions({ hostRules, flags }), timeout: PATIENCE_MS })
  const site = await serveSite(bundles, { ...FOLDERS, '/pkg/': asShipped ? 'pkg' : joinedPackage() })
  return {
    /** The origin of the blank page. */
    url: site.url,

    /** A Playwright page with storage and connections of its own. Other options go to Playwright's `newPage`. */
    async newPage({ url = site.url, ...options } = {}) {
      const page = await browser.newPage(options)
      page.setDefaultTimeout(PATIENCE_MS)
      await page.goto(url)
      return page
    },

    close: () => Promise.all([browser.close(), site.close()]),
  }
}

function serveSite(bundles, folders) {
  const imports = { ...packageImports(), ...bundles.imports, zod: '/zod/index.js' }
  const html = `<!doctype html><meta charset="utf-8"><title>Belay test</title><link rel="icon" href="data:,">
    <script type="importmap">${JSON.stringify({ imports })}</script>`

  return listen((request, response) => {
    const [path] = request.url.split('?')
    const code = bundles.files.get(path)
    if (path === '/') response.writeHead(200, { 'content-type': 'text/html' }).end(html)
    else if (code) response.writeHead(200, { 'content-type': 'text/javascript' }).end(code)
    else sendFile(response, path, folders)
  })
}

/** Bundles npm modules for a page, sharing their common code. */
async function bundle(names) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: Object.fromEntries(names.map((name) => [name, name])),
    outdir: '/bundled',
    bundle: true,
    splitting: true,
    format: 'esm',
    external: ['node:*', ...builtinModules],
    write: false,
  })
  return {
    imports: Object.fromEntries(names.map((name) => [name, `/bundled/${name}.js`])),
    files: new Map(outputFiles.map(({ path, contents }) => [path, contents])),
  }
}
