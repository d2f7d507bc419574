// npm run test:ci [-- FILTER… | --install]: builds, then runs the suites that are too slow for `npm test`.
//   FILTER     runs only the files whose paths contain it
//   --install  only installs what the suites need, which can be done during a build
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { pack } from '../test-support/project.js'
import { aptInstall } from './lib/apt.js'
import { ensureChromedriver, ensureChromium } from './lib/chromium.js'
import { buildPackage } from './lib/package.js'
import { fail, root, runChecks, which } from './lib/shell.js'
import { runNodeTests, testFiles } from './lib/suites.js'
import { ensureNpmPackages } from './lib/toolchain.js'

/** The Debian package of each program. */
const PROGRAMS = {
  'firefox-esr': 'firefox-esr',
  WebKitWebDriver: 'webkit2gtk-driver',
  Xvfb: 'xvfb',
  xauth: 'xauth',
  nginx: 'nginx-light',
}

const { values, positionals } = parseArgs({ options: { install: { type: 'boolean' } }, allowPositionals: true })
const files = testFiles(['ci'], positionals)

ensureChromedriver(ensureChromium())
ensureNpmPackages(join(root, 'tests/packaging/tools'))

const missing = Object.entries(PROGRAMS).flatMap(([program, name]) => (which(program) ? [] : [name]))
if (missing.length > 0 && !aptInstall(missing)) {
  const remedy = `Some suites need more programs. On Debian: sudo apt-get install ${missing.join(' ')}`
  if (positionals.length === 0) fail(remedy)
  console.warn(remedy)
}

if (!values.install) {
  await buildPackage()
  const env = { BELAY_TARBALL: await pack() }
  runChecks({ 'slow suites': () => runNodeTests(files, env) })
}
