// Fits wasm-bindgen's JavaScript to a wasm that comes in parts.
import { PARTS } from './parts.js'

const EXPORTED = /^export (?:function|class) (\w+)/gm

/** The glue, such that a bundler can drop an unused class, and that the next instance can be of another module. */
export function adaptGlue({ code, types }) {
  const adapted = code
    .replace(/^if \(Symbol\.dispose\) .*\n/gm, '')
    .replace(/^(const \w+Finalization = )(.*?^\}\));$/gms, '$1/* @__PURE__ */ (() => $2)();')
  if (!/^let wasmModule\b/m.test(adapted)) throw new Error("wasm-bindgen's glue no longer has a wasmModule.")
  return {
    'belay.js': `${adapted}\nexport const replaceModule = (module) => { wasmModule = module }\n`,
    'belay.d.ts': `${types}\nexport function replaceModule(module: WebAssembly.Module): void\n`,
  }
}

/** The names of each part's exports in the wasm itself, where a class is a function for each method. */
export function wasmExportsOfParts({ exports }) {
  const inWasm = (name) => {
    const pattern = new RegExp(`^(${name}|${name.toLowerCase()}_\\w+|__wbg_${name.toLowerCase()}_free)$`)
    return exports.map((each) => each.name).filter((each) => pattern.test(each))
  }
  const entries = Object.entries(PARTS).map(([part, { exports: listed = [] }]) => {
    const missing = listed.find((name) => inWasm(name).length === 0)
    if (missing) throw new Error(`The part ${part} lists ${missing}, which Rust does not export.`)
    const names = [...listed, installerOf(part)].flatMap(inWasm)
    if (names.length === 0) throw new Error(`The part ${part} has no exports, and Rust has no ${installerOf(part)}.`)
    return [part, names]
  })
  return Object.fromEntries(entries)
}

/**
 * `core.js`, which is what `rust()` gives, and a file in `parts/` for each `rust(part)`. No export is in two of them, so a
 * call that type-checks has imported its part.
 */
export function exportModules(glueCode) {
  const inParts = Object.entries(PARTS).flatMap(([part, { exports = [] }]) => [installerOf(part), ...exports])
  const inCore = [...glueCode.matchAll(EXPORTED)].map(([, name]) => name).filter((name) => !inParts.includes(name))
  const core = `export { ${inCore.join(', ')} } from './belay.js'\n`
  const modules = { 'core.js': core, 'core.d.ts': core }

  for (const [part, { exports, byEntry }] of Object.entries(PARTS).filter(([, each]) => each.exports)) {
    const binding = `${part.replace(/-(.)/g, (_, letter) => letter.toUpperCase())}Part`
    const names = exports.join(', ')
    modules[`parts/${part}.js`] = [
      `import { ${names} } from '../belay.js'`,
      ...(byEntry ? [] : [`import { pieces } from '../inline/${part}.js'`]),
      `export const ${binding} = { name: '${part}', exports: { ${names} }${byEntry ? '' : ', pieces'} }\n`,
    ].join('\n')
    modules[`parts/${part}.d.ts`] = [
      `import type * as glue from '../belay.js'`,
      `export const ${binding}: { name: string; exports: Pick<typeof glue, '${exports.join("' | '")}'> }\n`,
    ].join('\n')
  }
  return modules
}

function installerOf(part) {
  return `install_${part.replaceAll('-', '_')}`
}
