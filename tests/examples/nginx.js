// Real nginx on loopback, running the example's server block.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { listen } from '../../scripts/lib/http.js'
import { isRootUser, root, which } from '../../scripts/lib/shell.js'
import { tempFolder } from '../../test-support/project.js'

const template = readFileSync(join(root, 'examples/nginx/belay.conf.template'), 'utf8')

/** `variables` fill in the template, and the certificate at `trusted` takes the place of the system's. */
export async function startNginx(variables, trusted) {
  const url = await freeUrl()
  const values = { ...variables, LISTEN: new URL(url).host }
  const site = template
    .replace(/\$\{(\w+)\}/g, (_, name) => values[name])
    .replace('/etc/ssl/certs/ca-certificates.crt', trusted)
  const prefix = tempFolder()
  writeFileSync(join(prefix, 'nginx.conf'), mainConfig(site))

  let nginx, exited
  async function start() {
    nginx = spawn(which('nginx') ?? 'nginx', ['-p', prefix, '-c', 'nginx.conf', '-e', 'error.log'], { stdio: 'ignore' })
    exited = once(nginx, 'exit')
    while (!(await fetch(url, { method: 'HEAD' }).catch(() => false))) {
      if (await Promise.race([exited, sleep(20)])) throw new Error(readFileSync(join(prefix, 'error.log'), 'utf8'))
    }
  }
  /** As `nginx -s stop`, which does not wait for open requests. */
  const stop = () => nginx.kill() && exited

  await start()
  return { url, start, stop }
}

function mainConfig(site) {
  const tempPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  return `
    daemon off;
    pid nginx.pid;
    ${isRootUser ? `user ${userInfo().username};` : ''}
    events {}
    http {
      access_log off;
      types { text/html html; text/javascript js; }
      ${tempPaths.join('\n')}
      ${site}
    }`
}

async function freeUrl() {
  const { url, close } = await listen(() => {})
  await close()
  return url
}
