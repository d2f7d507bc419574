// Opens a loopback page in Firefox or WebKitGTK, with no driver: the page has to report to its own server.
// That server is also the browser's proxy for all but loopback, which keeps the browser off the network.
//
// Each function gives `close()`, and `crashed`, a promise to race with that rejects if the browser exits.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export function openInFirefox(url) {
  const { hostname, port } = new URL(url)
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': hostname,
    'network.proxy.http_port': Number(port),
    'network.proxy.ssl': hostname,
    'network.proxy.ssl_port': Number(port),
    'network.proxy.failover_direct': false,
    'network.proxy.allow_bypass': false,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
  }
  const lines = Object.entries(preferences).map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});\n`)
  const home = newHome()
  writeFileSync(join(home, 'user.js'), lines.join(''))
  return launch(home, 'firefox-esr', ['--headless', '--no-remote', '--profile', home, url])
}

export function openInWebKit(url) {
  const files = execFileSync('dpkg', ['-L', 'libwebkit2gtk-4.1-0'], { encoding: 'utf8' }).split('\n')
  const browser = files.find((path) => path.endsWith('/MiniBrowser'))
  const proxy = [`--proxy=${new URL(url).origin}`, '--ignore-host=127.0.0.1']
  return launch(newHome(), 'xvfb-run', ['-a', browser, ...proxy, url])
}

function newHome() {
  return mkdtempSync(join(tmpdir(), 'belay-browser-'))
}

function launch(home, program, args) {
  const env = { ...process.env, HOME: home, TMPDIR: home, WEBKIT_DISABLE_COMPOSITING_MODE: '1', NO_AT_BRIDGE: '1' }
  // A process group of its own, so that its children end with it.
  const browser = spawn(program, args, { env, stdio: 'ignore', detached: true })
  const stop = () => browser.exitCode ?? browser.signalCode ?? process.kill(-browser.pid)
  process.on('exit', stop)
  const exited = once(browser, 'exit')
  const crashed = exited.then(([code]) => Promise.reject(new Error(`${program} exited with ${code}`)))
  crashed.catch(() => {})
  return {
    crashed,
    async close() {
      stop()
      await exited
      rmSync(home, { recursive: true, force: true, maxRetries: 10 })
    },
  }
}
