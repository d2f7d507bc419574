// npm test [-- FILTER…]: builds, then runs every quick suite that needs no real model.
//   FILTER  runs only the package tests whose paths contain it
import { join } from 'node:path'
import { ensureChromedriver, ensureChromium, QUIET_FLAGS } from './lib/chromium.js'
import { replaceFile } from './lib/files.js'
import { buildPackage } from './lib/package.js'
import { root, runChecks, succeeds } from './lib/shell.js'
import { runNodeTests, testFiles } from './lib/suites.js'

const filters = process.argv.slice(2)
const files = testFiles('.test.js', filters)

// First, so that a missing browser is reported before minutes of compiling.
const browser = ensureChromium()
const driver = ensureChromedriver(browser)

buildPackage()

const rustChecks = {
  'Rust tests': () => succeeds('cargo', ['test', '--quiet']),
  'Rust tests in Chromium': testWasm,
}
runChecks({ ...(filters.length === 0 && rustChecks), 'package tests': () => runNodeTests(files) })

function testWasm() {
  // The runner's page has no import map, so the codec that makes its Bedrock frames is bundled for it.
  const bundle = ['--bundle', '--format=esm', '--external:node:*', '--log-level=error', '--outdir=target/test-support']
  if (!succeeds('npx', ['esbuild', 'test-support/providers/bedrock-wire.js', ...bundle])) return false
  const capabilities = join(root, 'target/webdriver.json')
  // wasm-bindgen's runner adds the flags for running headless and as root.
  replaceFile(capabilities, JSON.stringify({ 'goog:chromeOptions': { binary: browser, args: QUIET_FLAGS } }))
  return succeeds('wasm-pack', ['test', '--headless', '--chrome', '--chromedriver', driver, '--mode', 'no-install'], {
    WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
    // The defaults are seconds, which an overloaded machine can spend on starting the browser.
    WASM_BINDGEN_TEST_DRIVER_TIMEOUT: '60',
    WASM_BINDGEN_TEST_TIMEOUT: '300',
  })
}
