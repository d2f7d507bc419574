// npm test [-- FILTER…]: builds, then runs the Rust tests and the package's quick, slow and browser tiers.
//   FILTER   runs only the package tests whose paths contain it
//   --quick  (npm run test:quick) needs no browser, skips wasm-opt, and runs only `cargo test` and the quick tier

import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { ensureChromedriver, ensureChromium, QUIET_FLAGS } from './lib/chromium.js'
import { replaceFile } from './lib/files.js'
import { buildPackage } from './lib/package.js'
import { root, runChecks, succeeds } from './lib/shell.js'
import { runNodeTests, testFiles } from './lib/suites.js'

const { values, positionals: filters } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true })
const files = testFiles(values.quick ? ['quick'] : ['quick', 'slow', 'browser'], filters)

const rustChecks = { 'Rust tests': () => succeeds('cargo', ['test', '--quiet']) }
if (!values.quick) {
  // Before the build, so that a missing browser is reported before minutes of compiling.
  const browser = ensureChromium()
  const driver = ensureChromedriver(browser)
  rustChecks['Rust tests in Chromium'] = () => testWasm(browser, driver)
}

await buildPackage({ optimize: !values.quick })
runChecks({ ...(filters.length === 0 && rustChecks), 'package tests': () => runNodeTests(files) })

function testWasm(browser, driver) {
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
