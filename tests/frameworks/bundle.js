import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'
import { root } from '../../scripts/lib/shell.js'

const svelte = (generate) => ({
  name: 'svelte',
  setup(bundler) {
    bundler.onLoad({ filter: /\.svelte$/ }, async ({ path }) => {
      const { compile } = await import('svelte/compiler')
      return {
        contents: compile(readFileSync(path, 'utf8'), { filename: path, generate, dev: generate === 'client' }).js.code,
      }
    })
  },
})

async function bundle(framework, options) {
  const contents = `export * from './apps/${framework}.js'; export * from './apps/page.js'`
  const stdin = { contents, resolveDir: join(root, 'tests/frameworks') }
  const { outputFiles } = await build({ stdin, bundle: true, write: false, logLevel: 'error', ...options })
  return outputFiles[0].text
}

/** A script that puts the app in the global `app`. It has the framework's development build, which warns of misuse. */
export function bundleForPage(framework, alias) {
  const flags = {
    __VUE_OPTIONS_API__: 'true',
    __VUE_PROD_DEVTOOLS__: 'false',
    __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: 'false',
  }
  const define = { 'process.env.NODE_ENV': '"development"', ...flags }
  const external = ['node:async_hooks']
  return bundle(framework, {
    globalName: 'app',
    alias,
    define,
    external,
    conditions: ['development'],
    plugins: [svelte('client')],
  })
}

export async function importOnServer(framework) {
  // Inside the checkout, where the packages resolve.
  mkdirSync(join(root, 'target'), { recursive: true })
  const folder = mkdtempSync(join(root, 'target/server-'))
  try {
    const file = join(folder, 'app.js')
    writeFileSync(file, await bundle(framework, { format: 'esm', packages: 'external', plugins: [svelte('server')] }))
    return await import(pathToFileURL(file))
  } finally {
    rmSync(folder, { recursive: true })
  }
}
