// Installs what a build needs. This runs on a fresh clone, so it imports nothing from npm.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { readJson } from './files.js'
import { fail, outputOf, root, run, succeeds, toolsDir, which } from './shell.js'

const WASM_PACK_VERSION = '0.15.1'
export const WASM_TARGET = 'wasm32-unknown-unknown'

export function ensureNpmPackages(project = root) {
  const { packages } = readJson(join(project, 'package-lock.json'))
  const isInstalled = (name) => {
    const folder = `node_modules/${name}`
    const manifest = join(project, folder, 'package.json')
    return existsSync(manifest) && readJson(manifest).version === packages[folder]?.version
  }
  if (Object.keys(packages[''].devDependencies).every(isInstalled)) return
  console.log(`Installing the npm packages of ${project}`)
  // No package needs an install script, and our own `preprepare` is the build that called this.
  run('npm', ['ci', '--prefix', project, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'])
}

export function ensureWasmToolchain() {
  if (!which('cargo')) fail('Rust is missing: install it from https://rustup.rs')
  if (!outputOf('cc', ['--version'])) {
    const remedy = process.platform === 'darwin' ? 'xcode-select --install' : 'sudo apt-get install build-essential'
    fail(`Rust needs a C compiler to link with. Install one, for example with: ${remedy}`)
  }
  if (!existsSync(outputOf('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET]) ?? '')) {
    run('rustup', ['target', 'add', WASM_TARGET])
  }
  if (!hasRecentWasmPack()) cargoInstall('wasm-pack', WASM_PACK_VERSION)

  const version = lockedVersion('wasm-bindgen')
  if (versionOf('wasm-bindgen') !== version) cargoInstall('wasm-bindgen-cli', version)
}

export function ensureRustLinters() {
  if (!outputOf('cargo', ['fmt', '--version'])) run('rustup', ['component', 'add', 'rustfmt'])
  if (!outputOf('cargo', ['clippy', '--version'])) run('rustup', ['component', 'add', 'clippy'])
}

function hasRecentWasmPack() {
  return versionOf('wasm-pack')?.localeCompare('0.13', 'en', { numeric: true }) >= 0
}

function versionOf(tool) {
  return outputOf(tool, ['--version'])?.split(/\s+/)[1]
}

function lockedVersion(crate) {
  const lock = readFileSync(join(root, 'Cargo.lock'), 'utf8')
  return lock.match(new RegExp(`name = "${crate}"\\s+version = "(.+)"`))[1]
}

function cargoInstall(crate, version) {
  console.log(`Installing ${crate} ${version} into ${toolsDir}. This happens once, and takes a few minutes.`)
  const install = ['install', `${crate}@${version}`, '--force', '--root', toolsDir]
  // These tools run for a second or two, so compiling them quickly matters more than their speed.
  const env = { CARGO_PROFILE_RELEASE_OPT_LEVEL: crate === 'wasm-pack' ? '0' : '1' }
  // The tool's own lock file suits older compilers, but a registry mirror may lack a version that it names.
  if (!succeeds('cargo', [...install, '--locked'], env)) run('cargo', [...install, '--ignore-rust-version'], env)
}
