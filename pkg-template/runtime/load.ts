// Instantiates the core, and links parts to it. scripts/lib/wasm/write.js says how they fit together.
import { initSync, replaceModule } from '../wasm/belay.js'
import { cannotStart, notSupplied, supplied } from './source.js'
import { moduleOf, type Piece } from './unpack.js'

/** What has been added to one instance of the core. */
export interface Links {
  /** The exports of the core and of each piece, which the next piece imports from. */
  readonly exports: WebAssembly.Exports
  readonly pieces: Set<Piece>
  readonly parts: Set<string>
}

let isWhole = false

export function load(): void {
  const { whole, core } = supplied
  if (!whole && !core) throw notSupplied()
  try {
    initSync({ module: whole ?? (core as () => WebAssembly.Module)() })
  } catch (cause) {
    throw cannotStart(cause)
  }
  isWhole = Boolean(whole)
}

/** Has the next instance be of the whole file, if only that has the part, and says whether that is a change. */
export function turnToWholeFor(name: string): boolean {
  if (isWhole || !supplied.whole || supplied.parts[name]) return false
  replaceModule(supplied.whole)
  isWhole = true
  return true
}

export function hasPart(name: string): boolean {
  return isWhole || name in supplied.parts
}

export function newLinks(): Links {
  // Once the glue has an instance, this only gives its exports.
  return { exports: { ...(initSync as () => object)() }, pieces: new Set(), parts: new Set() }
}

export function link(links: Links, name: string, pieces = supplied.parts[name]): void {
  if (links.parts.has(name)) return
  if (!isWhole) {
    if (!pieces) throw notSupplied()
    for (const piece of pieces.filter((piece) => !links.pieces.has(piece))) {
      Object.assign(links.exports, new WebAssembly.Instance(moduleOf(piece), { '': links.exports }).exports)
      links.pieces.add(piece)
    }
  }
  const install = links.exports[`install_${name.replaceAll('-', '_')}`] as (() => void) | undefined
  install?.()
  links.parts.add(name)
}
