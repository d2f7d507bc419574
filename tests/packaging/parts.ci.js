// A bundle has the parts that its app imports, and no other.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { after, before, test } from 'node:test'
import { promisify } from 'node:util'
import * as esbuild from 'esbuild'
import { filesIn, readJson } from '../../scripts/lib/files.js'
import { CONTENTS_FILE } from '../../scripts/lib/package.js'
import { startBrowser } from '../../test-support/browser.js'
import { createProject, serveFolder, tempFolder, writePage } from '../../test-support/project.js'
import { vite, webpack } from './tools/index.js'

const pieces = readJson(CONTENTS_FILE)

/** What each app imports besides `Agent` and `tool`, and the parts that this has to bring. */
const APPS = {
  'no provider': ['', []],
  'Anthropic, from its subpath': ['AnthropicModel from /models/anthropic', ['anthropic']],
  'Google, from its subpath': ['GoogleModel from /models/google', ['google']],
  'OpenAI, from its subpath': ['OpenAIModel from /models/openai', ['openai-chat', 'openai-responses']],
  'Vercel, from its subpath': ['VercelModel from /models/vercel', ['vercel']],
  'Bedrock, from its subpath': ['BedrockModel from /models/bedrock', ['bedrock']],
  'Bedrock, from the root': ['BedrockModel from ', ['bedrock']],
  'a router, from the root': ['ModelRouter from ', ['routing']],
  'guards, from the root': ['InterventionHandler from ', ['interventions']],
}

/** Each builds `main.js`, and gives the names of the files that load with it. */
const BUNDLERS = {
  async vite(project, outDir) {
    const rolldownOptions = { input: join(project, 'main.js'), output: { entryFileNames: 'main.js' } }
    const { output } = await vite.build({ root: project, logLevel: 'error', build: { outDir, rolldownOptions } })
    return reachedFrom('main.js', (name) => output.find(({ fileName }) => fileName === name).imports)
  },
  async webpack(context, path) {
    const { compilation } = await promisify(webpack)({
      mode: 'production',
      context,
      entry: './main.js',
      output: { path },
    })
    assert.deepEqual(compilation.errors, [])
    return compilation.entrypoints.get('main').getFiles()
  },
  async esbuild(absWorkingDir, outdir) {
    const options = { bundle: true, minify: true, splitting: true, format: 'esm', metafile: true }
    const { metafile } = await esbuild.build({ absWorkingDir, entryPoints: ['main.js'], outdir, ...options })
    return reachedFrom('main.js', (name) => {
      const [, { imports }] = Object.entries(metafile.outputs).find(([path]) => basename(path) === name)
      return imports.filter(({ kind }) => kind === 'import-statement').map(({ path }) => basename(path))
    })
  },
}

function reachedFrom(entry, importsOf) {
  const reached = new Set([entry])
  for (const name of reached) for (const imported of importsOf(name)) reached.add(imported)
  return [...reached]
}

function codeOf(folder, files) {
  return files.map((file) => readFileSync(join(folder, file), 'utf8')).join('')
}

function piecesIn(folder, files) {
  // Terser escapes the end of an HTML comment, which a piece may happen to hold.
  const code = codeOf(folder, files).replaceAll('--\\x3e', '-->')
  return pieces.filter(({ text }) => code.includes(text)).map(({ name }) => name)
}

function piecesOf(parts) {
  const isNeeded = (name) => name === 'core' || name.split('+').some((part) => parts.includes(part))
  return pieces.map(({ name }) => name).filter(isNeeded)
}

let browser, project
before(async () => {
  ;[browser, project] = await Promise.all([startBrowser(), createProject(['tests/packaging/app'])])
})
after(() => browser?.close())

async function bundleWith(bundler, imported) {
  const [name, subpath] = imported.split(' from ')
  const more = name ? `import { ${name} } from 'belay-agents${subpath}'` : ''
  const source = `import { Agent, tool } from 'belay-agents'\n${more}\nglobalThis.belay = { Agent, tool, ${name} }`
  writeFileSync(join(project, 'main.js'), source)
  const folder = tempFolder()
  return { folder, eager: await BUNDLERS[bundler](project, folder) }
}

for (const bundler of Object.keys(BUNDLERS)) {
  for (const [app, [imported, parts]] of Object.entries(APPS)) {
    test(`${bundler}, ${app}`, async () => {
      const { folder, eager } = await bundleWith(bundler, imported)
      assert.deepEqual(piecesIn(folder, eager), piecesOf(parts))
      assert.deepEqual(piecesIn(folder, filesIn(folder)), piecesOf(parts))
      assert.equal(codeOf(folder, eager).includes('useFipsEndpoint'), parts.includes('bedrock'), "Bedrock's client")
    })
  }

  test(`${bundler}: the default model says that it has no credentials, without its part`, async (t) => {
    const { folder } = await bundleWith(bundler, '')
    writePage(folder, 'main.js')
    const url = `${await serveFolder(t, folder)}/index.html`
    const page = await browser.newPage({ url })
    t.after(() => page.close())
    assert.match(await page.evaluate(askDefaultModel), /^ModelAuthError: BedrockModel has no credentials/)
  })
}

/** Runs in the page. */
function askDefaultModel() {
  globalThis.fetch = () => Promise.reject(new Error('Nothing may be sent'))
  return new globalThis.belay.Agent().invoke('Hi').then(String, String)
}

test('vite builds a worker, which by default has to be one file', async () => {
  await bundleWith('esbuild', 'GoogleModel from /models/google')
  writeFileSync(join(project, 'page.js'), "new Worker(new URL('./main.js', import.meta.url), { type: 'module' })")
  const outDir = tempFolder()
  const rolldownOptions = { input: join(project, 'page.js') }
  await vite.build({ root: project, logLevel: 'error', build: { outDir, rolldownOptions } })
  assert.deepEqual(piecesIn(outDir, filesIn(outDir)), piecesOf(['google']))
})
