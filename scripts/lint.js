// npm run lint: checks format, lints and types in both languages, and changes no source file.
import { keepsToLayers } from './lib/layers.js'
import { buildWasm } from './lib/package.js'
import { runChecks, succeeds } from './lib/shell.js'
import { ensureNpmPackages, ensureRustLinters, WASM_TARGET } from './lib/toolchain.js'

ensureNpmPackages()
// The TypeScript sources import the types that wasm-bindgen generates.
buildWasm({ optimize: false })
ensureRustLinters()

const clippy = (...args) => succeeds('cargo', ['clippy', '--quiet', '--all-targets', ...args, '--', '-D', 'warnings'])

runChecks({
  rustfmt: () => succeeds('cargo', ['fmt', '--check']),
  'rustfmt for fuzz': () => succeeds('cargo', ['fmt', '--check', '--manifest-path', 'fuzz/Cargo.toml']),
  clippy: () => clippy(),
  'clippy for wasm': () => clippy('--target', WASM_TARGET),
  biome: () => succeeds('biome', ['check', '--error-on-warnings']),
  tsc: () => succeeds('tsc', ['--noEmit']),
  'tsc for the contract': () => succeeds('tsc', ['--project', 'tsconfig.contract.json']),
  layers: keepsToLayers,
})
