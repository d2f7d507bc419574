// Where the wasm comes from. The entry that the app imports decides, so `slim` never reaches the inlined copy.

type Source = () => BufferSource | WebAssembly.Module

let source: Source | undefined

export function supplyWasm(next: Source): void {
  source = next
}

export function wasmSource(): Source {
  if (source) return source
  throw new Error(
    "Belay has no WebAssembly runtime yet. Import 'belay-agents', or with 'belay-agents/slim' first call `await init(…)`.",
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
