// Builds pkg/. Each step works in target/, and pkg/ changes only at the end, file by file.
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { publicDeclarations, untypedExports } from './declarations.js'
import { embed, RUST_FLAGS, WASM_OPT_FLAGS } from './embed.js'
import { filesIn, makeIfStale, replaceFile } from './files.js'
import { adaptGlue, exportModules, wasmExportsOfParts } from './glue.js'
import { fail, outputOf, root, run, succeeds } from './shell.js'
import { ensureNpmPackages, ensureWasmToolchain, WASM_TARGET } from './toolchain.js'
import { vendorLibraries } from './vendor.js'
import { readSections, withoutCustomSections, writeSections } from './wasm/binary.js'
import { withShortImportNames } from './wasm/import-names.js'
import { readModule } from './wasm/module.js'
import { split } from './wasm/split.js'
import { trim } from './wasm/trim.js'

const WASM = 'belay_bg.wasm'
const bindgenDir = join(root, 'target/bindgen')
const linkedFile = join(bindgenDir, 'linked.wasm')
const generatedDir = join(root, 'target/generated')
const compiledDir = join(root, 'target/compiled')
const pkgDir = join(root, 'pkg')

export const WASM_FILE = join(pkgDir, 'wasm', WASM)
/** What the wasm holds, for the size report. */
export const CONTENTS_FILE = join(root, 'target/contents.json')

/** Installs what is missing, then builds. `wasm: false` reuses the last wasm; `optimize: false` skips wasm-opt. */
export async function buildPackage({ wasm = true, optimize = true } = {}) {
  ensureNpmPackages()
  if (wasm) buildWasm({ optimize })
  rmSync(compiledDir, { recursive: true, force: true })
  const typesAreSound = succeeds('tsc', ['--outDir', compiledDir])
  await vendorLibraries(compiledDir)
  publish([generatedDir, compiledDir], { prune: wasm && typesAreSound })
  if (!typesAreSound) fail('TypeScript reported errors.')
}

/** Generates the wasm/ folder that the TypeScript sources import. */
export function buildWasm({ optimize }) {
  ensureWasmToolchain()
  const bound = compileCrate()
  const read = (name) => readFileSync(join(bindgenDir, name), 'utf8')
  const { wasm: named, glue } = withShortImportNames({
    wasm: readFileSync(optimize ? optimizeWasm(bound) : bound),
    glue: read('belay.js'),
  })
  const parts = wasmExportsOfParts(readModule(named))
  const pieces = split({ linked: readFileSync(linkedFile), whole: named }, parts)
  const { modules, texts } = embed(pieces)

  const untyped = untypedExports(read('belay.d.ts'))
  if (untyped.length > 0) fail(`No export may take or return \`any\`:\n${untyped.join('\n')}`)

  // Only the glue is taken: wasm-pack also writes a .gitignore, which would hide the folder from `npm pack`.
  const snippets = filesIn(bindgenDir).filter((name) => name.startsWith('snippets'))
  const files = {
    ...adaptGlue({ code: glue, types: read('belay.d.ts') }),
    ...Object.fromEntries(snippets.map((name) => [name, read(name)])),
    ...exportModules(glue),
    ...modules,
    [WASM]: withoutCustomSections(named),
  }
  rmSync(generatedDir, { recursive: true, force: true })
  for (const [name, content] of Object.entries(files)) replaceFile(join(generatedDir, 'wasm', name), content)

  const contents = pieces.map(({ name, functions, dataSize }, n) => ({
    name,
    dataSize,
    text: texts[n],
    functions: functions.map(outline),
  }))
  replaceFile(CONTENTS_FILE, JSON.stringify(contents))
}

function outline({ name = '', body }) {
  return { name: name.replace(/::h[0-9a-f]{16}.*|\[[0-9a-f]+\]/g, ''), size: body.length }
}

function compileCrate() {
  const output = join(bindgenDir, WASM)
  const sources = ['src', 'wasm', '.cargo'].flatMap((folder) =>
    filesIn(join(root, folder)).map((name) => join(folder, name)),
  )
  const inputs = ['Cargo.toml', 'Cargo.lock', 'scripts/lib/embed.js', 'scripts/lib/wasm/trim.js', ...sources].map(
    (name) => join(root, name),
  )
  makeIfStale({ output, inputs }, () => {
    rmSync(bindgenDir, { recursive: true, force: true })
    const options = ['--target', 'web', '--mode', 'no-install', '--no-pack', '--out-dir', bindgenDir, 'wasm']
    run('wasm-pack', ['--log-level', 'warn', 'build', ...options], { CARGO_ENCODED_RUSTFLAGS: RUST_FLAGS.join('\x1f') })
    const cargo = JSON.parse(outputOf('cargo', ['metadata', '--format-version=1', '--no-deps']))
    replaceFile(linkedFile, readFileSync(join(cargo.target_directory, WASM_TARGET, 'release/belay.wasm')))
    // wasm-bindgen leaves the relocations in, though they no longer fit the code.
    const sections = readSections(readFileSync(output))
    const bound = writeSections(sections.filter(({ name = '' }) => !/^(linking$|reloc\.)/.test(name)))
    replaceFile(output, trim({ linked: readFileSync(linkedFile), bound }))
  })
  return output
}

function optimizeWasm(input) {
  const output = join(root, 'target/optimized', WASM)
  makeIfStale({ output, inputs: [input, join(root, 'scripts/lib/embed.js')] }, () => {
    console.log('Optimizing the wasm')
    run('wasm-opt', [input, ...WASM_OPT_FLAGS, '-o', output])
  })
  return output
}

function publish(folders, { prune }) {
  const stale = new Set(filesIn(pkgDir))
  // The other declarations describe internals, and refer to members that `stripInternal` removed.
  const declarations = publicDeclarations(folders)
  const isShipped = (name) => (name.endsWith('.d.ts') ? declarations.has(name) : name !== 'boundary.js')
  for (const folder of folders) {
    for (const name of filesIn(folder).filter(isShipped)) {
      replaceFile(join(pkgDir, name), readFileSync(join(folder, name)))
      stale.delete(name)
    }
  }
  if (prune) for (const name of stale) rmSync(join(pkgDir, name))
}
