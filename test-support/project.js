// A user's project: a folder outside the checkout, with the packed tarball installed by npm.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { promisify, stripVTControlCharacters } from 'node:util'
import { listen, sendFile } from '../scripts/lib/http.js'
import { root } from '../scripts/lib/shell.js'

export const toolsFolder = join(root, 'tests/packaging/tools')

/** `npm run` passes these down from the checkout, and a user's shell has none of them. */
const INHERITED = /^(npm_config_(local_prefix|legacy_peer_deps)|npm_package_.*|NODE_TEST_CONTEXT)$/i

const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name))),
  NEXT_TELEMETRY_DISABLED: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_update_notifier: 'false',
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'belay-')))
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }))

/** An empty folder, which goes when the process ends. */
export function tempFolder() {
  return mkdtempSync(join(scratch, 'folder-'))
}

/** What a command prints. If it fails, the error has all its output. */
export async function run(cwd, [command, ...args], env) {
  const options = { cwd, env: { ...userEnv, ...env }, maxBuffer: 2 ** 26 }
  const { stdout } = await promisify(execFile)(command, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`)
  })
  return stdout
}

/** Starts a server for the length of a test, and gives the loopback URL that it prints. */
export function serveWith(t, cwd, [command, ...args], env) {
  const server = spawn(command, args, { cwd, env: { ...userEnv, ...env }, stdio: ['ignore', 'pipe', 'inherit'] })
  const exited = once(server, 'exit')
  t.after(() => server.kill() && exited)
  return new Promise((resolve, reject) => {
    let output = ''
    server.stdout.on('data', (chunk) => {
      output += chunk
      const url = stripVTControlCharacters(output).match(/http:\/\/127\.0\.0\.1:\d+(?=\D)/)?.[0]
      if (url) resolve(url)
    })
    exited.then(() => reject(new Error(`${command} ended:\n${output}`)), reject)
  })
}

/** Serves a folder's files for the length of a test. */
export async function serveFolder(t, folder, headers = {}) {
  const server = await listen((request, response) => {
    response.setHeaders(new Headers(headers))
    sendFile(response, request.url.split('?')[0], { '/': folder })
  })
  t.after(() => server.close())
  return server.url
}

/** Writes an index.html that runs `script`, if there is one. */
export function writePage(folder, script) {
  const tag = script ? `<script type="module" src="${script}"></script>` : ''
  writeFileSync(join(folder, 'index.html'), `<!doctype html><meta charset="utf-8"><body>${tag}`)
}

/** Builds a folder with Next.js, and serves it for the length of a test. */
export async function serveWithNext(t, site) {
  // A copy, which is quicker than an install. Turbopack follows no link out of its project.
  await run(site, ['cp', '-RP', join(toolsFolder, 'node_modules'), '.'])
  const next = join(site, 'node_modules/.bin/next')
  await run(site, [next, 'build'])
  return serveWith(t, site, [next, 'start', '--hostname', '127.0.0.1', '--port', '0'])
}

/** `npm run test:ci` packs once for all its files. */
let tarball = process.env.BELAY_TARBALL

/** The path of the package as `npm publish` would send it, from the build that is in pkg/. */
export async function pack() {
  tarball ??= (async () => {
    const folder = tempFolder()
    await run(root, ['npm', 'pack', '--ignore-scripts', '--pack-destination', folder])
    return join(folder, readdirSync(folder)[0])
  })()
  return tarball
}

/** Copies folders of the repository into one project, and installs the package there, with any further `packages`. */
export async function createProject(templates, { source, env, packages = [], folder = tempFolder() } = {}) {
  const filter = (path) => basename(path) !== 'node_modules'
  for (const template of templates) cpSync(join(root, template), folder, { recursive: true, filter })
  await run(folder, ['npm', 'install', `belay-agents@${source ?? (await pack())}`, ...packages], env)
  return folder
}
