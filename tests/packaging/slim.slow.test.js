// Each case has a thread of its own, since the runtime starts once in each.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { after, before, test } from 'node:test'
import { build } from 'esbuild'
import { listen, packageImports } from '../../scripts/lib/http.js'
import { PARTS } from '../../scripts/lib/parts.js'
import { root } from '../../scripts/lib/shell.js'
import { APPS, bundleWithEsbuild } from '../../scripts/lib/size.js'
import { ANSWER, startModel } from './model.js'
import { inThread } from './thread.js'

const wasm = readFileSync(new URL(import.meta.resolve('belay-agents/belay.wasm')))

/** The smallest module that wants an import which the glue lacks, as the wasm of another version does. */
function wasmOfAnotherVersion() {
  const [{ module }] = WebAssembly.Module.imports(new WebAssembly.Module(wasm))
  const imports = [1, module.length, ...Buffer.from(module), 1, 120, 0, 0]
  return Uint8Array.from([...wasm.subarray(0, 8), 1, 4, 1, 96, 0, 0, 2, imports.length, ...imports])
}

const FILES = {
  '/belay.wasm': ['application/wasm', wasm],
  '/untyped': ['application/octet-stream', wasm],
  '/fallback': ['text/html', '<!doctype html>'],
  '/half.wasm': ['application/wasm', wasm.subarray(0, 1000)],
  '/other.wasm': ['application/wasm', wasmOfAnotherVersion()],
}

let model, site
before(async () => {
  model = await startModel()
  site = await listen(({ url }, response) => {
    const [type, body] = FILES[url] ?? []
    response.writeHead(body ? 200 : 404, { 'content-type': type ?? 'text/plain' }).end(body)
  })
})
after(() => Promise.all([model.close(), site.close()]))

/** Runs `script({ slim, ask, wasm, site, fullUrl })` in a fresh thread. */
function withSlim(script) {
  const setUp = async (given, script) => {
    const [slim, { converse }] = await Promise.all(['belay-agents/slim', './app/src/converse.js'].map(given.load))
    return script({ ...given, slim, ask: () => converse(slim, given.model) })
  }
  const data = { wasm, fullUrl: import.meta.resolve('belay-agents'), site: site.url, model: model.url }
  return inThread(`(given) => (${setUp})(given, ${script})`, data)
}

for (const [name, script] of Object.entries({
  'a URL as text': ({ slim, ask, site }) => slim.init(`${site}/belay.wasm`).then(ask),
  'a URL whose server names the wrong type': ({ slim, ask, site }) => slim.init(new URL('/untyped', site)).then(ask),
  'an ArrayBuffer': ({ slim, ask, wasm }) => slim.init(wasm.slice().buffer).then(ask),
  'a view into a larger buffer': ({ slim, ask, wasm }) =>
    slim.init(Buffer.concat([Buffer.alloc(3), wasm]).subarray(3)).then(ask),
  'a module': ({ slim, ask, wasm }) => slim.init(new WebAssembly.Module(wasm)).then(ask),
  'two calls at once': ({ slim, ask, wasm }) => Promise.all([slim.init(wasm), slim.init(wasm)]).then(ask),
  'a second try': ({ slim, ask, site, wasm }) =>
    slim
      .init(`${site}/other.wasm`)
      .catch(() => slim.init(wasm))
      .then(ask),
})) {
  test(`init takes ${name}`, async () => assert.equal(await withSlim(script), ANSWER))
}

for (const [name, script, message] of [
  ['no init', ({ ask }) => ask(), /call `await init\(…\)`/],
  ['no source', ({ slim }) => slim.init(), /^TypeError: init: the source must be .* but got undefined$/],
  ['a wrong path', ({ slim, site }) => slim.init(`${site}/gone?key=secret`), /download \S+\/gone \(HTTP 404\)\.$/],
  ["a site's fallback page", ({ slim, site }) => slim.init(`${site}/fallback`), /\/fallback is not WebAssembly/],
  ['a file URL', ({ slim, fullUrl }) => slim.init(fullUrl), /Read the file and pass its bytes/],
  ['half a file', ({ slim, site }) => slim.init(`${site}/half.wasm`), /could not start .*CompileError/],
  ['another version', ({ slim, site }) => slim.init(`${site}/other.wasm`), /same version of belay-agents/],
]) {
  test(`the error names the cause: ${name}`, async () => assert.match(await withSlim(script), message))
}

const WITH_WASM = /^belay-agents($|\/models\/|\/multiagent$)/

test('slim has the very classes of the other entries', async () => {
  const slim = await import('belay-agents/slim')
  for (const entry of Object.keys(packageImports()).filter((name) => WITH_WASM.test(name))) {
    for (const [name, value] of Object.entries(await import(entry)))
      assert.equal(slim[name], value, `${entry}: ${name}`)
  }
})

test('only the root, the providers and graphs lead to the inlined wasm', async () => {
  for (const entry of Object.keys(packageImports())) {
    const options = { absWorkingDir: root, entryPoints: [`.${packageImports()[entry]}`], packages: 'external' }
    const { metafile } = await build({ ...options, bundle: true, format: 'esm', metafile: true, write: false })
    assert.equal('pkg/wasm/pieces/core.js' in metafile.inputs, WITH_WASM.test(entry), entry)
  }
})

test('slim leads to no part that an entry supplies', async () => {
  const { files } = await bundleWithEsbuild(APPS['all of slim'])
  const pieces = files.filter(({ name }) => name.includes('/pieces/')).map(({ name }) => basename(name, '.js'))
  assert.ok(pieces.includes('routing'))
  assert.deepEqual(
    pieces.filter((piece) => piece.split('.').every((part) => PARTS[part].byEntry)),
    [],
  )
})
