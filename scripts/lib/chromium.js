// Finds Chromium and its driver, and installs them where that is possible.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { aptInstall } from './apt.js'
import { replaceFile } from './files.js'
import { fail, outputOf, toolsDir, which } from './shell.js'

/** Flags that keep the browser off the network: no host but loopback resolves. */
export const QUIET_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
]

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']
const MAC_APPS = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
]
const APT_PACKAGES = ['chromium', 'chromium-driver']

/** The browser's path: `CHROME_BIN`, else the first one installed, else one that `ensureChromium` downloaded. */
function findChromium() {
  const installed = [...COMMANDS.map(which), ...MAC_APPS].find((path) => path && existsSync(path))
  return process.env.CHROME_BIN || installed || downloaded('chrome')
}

export function ensureChromium() {
  if (!findChromium() && !aptInstall(APT_PACKAGES)) download('chrome', 'stable')
  const browser = findChromium()
  if (!versionOf(browser)) giveUp(browser ? `${browser} does not start` : 'Chromium is missing')
  return browser
}

/** The path of a chromedriver for this browser. It only drives a browser of its own major version. */
export function ensureChromedriver(browser) {
  const majorOf = (path) => versionOf(path)?.split('.')[0]
  const find = () =>
    [process.env.CHROMEDRIVER, which('chromedriver'), downloaded('chromedriver')].find(
      (path) => majorOf(path) === majorOf(browser),
    )
  if (!find()) aptInstall(APT_PACKAGES)
  if (!find()) download('chromedriver', majorOf(browser))
  return find() ?? giveUp(`There is no chromedriver for Chromium ${versionOf(browser)}`)
}

function versionOf(path) {
  return path && outputOf(path, ['--version'])?.match(/\d+(\.\d+){3}/)?.[0]
}

/** Fetches a Chrome for Testing build, which needs no special rights. */
function download(program, version) {
  console.log(`Downloading ${program} into ${toolsDir}`)
  const install = ['install', `${program}@${version}`, '--path', toolsDir]
  // It prints `program@version path`.
  const path = outputOf('npx', ['--yes', '@puppeteer/browsers@2', ...install])?.match(/^\S+@\S+ (.+)$/m)?.[1]
  if (path) replaceFile(pathRecord(program), path)
}

function downloaded(program) {
  return existsSync(pathRecord(program)) ? readFileSync(pathRecord(program), 'utf8') : undefined
}

function pathRecord(program) {
  return join(toolsDir, `${program}.path`)
}

function giveUp(problem) {
  const remedy =
    process.platform === 'darwin'
      ? 'brew install --cask google-chrome chromedriver'
      : `sudo apt-get install ${APT_PACKAGES.join(' ')}`
  fail(`${problem}. Install both browser and driver (${remedy}), or set CHROME_BIN and CHROMEDRIVER.`)
}
