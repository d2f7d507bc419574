// Where the wasm comes from. The entries that the app imports decide, so `slim` never reaches the inlined copy.
import type { Piece } from './unpack.js'

export const supplied: {
  /** The file `belay.wasm`, which has every part in it. */
  whole?: WebAssembly.Module
  core?: () => WebAssembly.Module
  /** The pieces of each part. */
  parts: Record<string, Piece[]>
} = { parts: {} }

export function notSupplied(): Error {
  return new Error(
    "Belay has no WebAssembly runtime yet. Import from 'belay-agents' and its models, or with 'belay-agents/slim' first call `await init(…)`.",
  )
}

/** Explains why the engine would not compile or instantiate the wasm. */
export function cannotStart(cause: unknown): Error {
  const remedy =
    cause instanceof Error && cause.name === 'LinkError'
      ? 'The .wasm file has to come from the same version of belay-agents as the JavaScript.'
      : "If the page has a Content Security Policy, add 'wasm-unsafe-eval' to its script-src."
  return new Error(`Belay could not start its WebAssembly runtime (${cause}). ${remedy}`, { cause })
}
