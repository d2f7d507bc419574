import { describe } from '../base/options.js'
import { cannotStart, supplied } from '../runtime/source.js'
import { instance } from '../runtime/wasm.js'

/** The file `belay-agents/belay.wasm`: its URL, its bytes, or the module compiled from it. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module

const MAGIC = '\0asm'

let started: Promise<void> | undefined

/**
 * Loads and starts the runtime. Await it before using anything else from `belay-agents/slim`.
 * Further calls share the first one's outcome; after a failure it can be called again.
 */
export function init(source: WasmSource): Promise<void> {
  started ??= start(source).catch((error) => {
    started = undefined
    throw error
  })
  return started
}

async function start(source: WasmSource): Promise<void> {
  supplied.whole = await moduleFrom(source)
  try {
    instance()
  } catch (error) {
    delete supplied.whole
    throw error
  }
}

async function moduleFrom(source: WasmSource): Promise<WebAssembly.Module> {
  if (source instanceof URL || (typeof source === 'string' && source.trim())) return download(source)
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return compile(source as BufferSource, 'the data')
  if (source instanceof WebAssembly.Module) return source
  const expected = 'the URL of belay.wasm, its bytes or a WebAssembly.Module'
  throw new TypeError(`init: the source must be ${expected}, but got ${describe(source)}`)
}

async function download(url: string | URL): Promise<WebAssembly.Module> {
  // A signed URL has its key in the query.
  const name = String(url)
    .trim()
    .replace(/[?#].*/s, '')
    .slice(0, 200)
  const failed = (cause: unknown): never => {
    const hint = /^file:/i.test(name) ? ' Read the file and pass its bytes.' : ''
    throw new Error(`init: could not download ${name} (${cause}).${hint}`, { cause })
  }
  const response = await fetch(url).catch(failed)
  if (!response.ok) failed(`HTTP ${response.status}`)
  // Only this exact type may be compiled as it arrives, and have its machine code cached by the browser.
  if (response.headers.get('content-type') !== 'application/wasm') {
    return compile(await response.arrayBuffer().catch(failed), name)
  }
  return WebAssembly.compileStreaming(response).catch((cause) => {
    if (cause instanceof TypeError) failed(cause)
    throw cannotStart(cause)
  })
}

async function compile(bytes: BufferSource, name: string): Promise<WebAssembly.Module> {
  const head = 'buffer' in bytes ? bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + 4) : bytes.slice(0, 4)
  if (String.fromCharCode(...new Uint8Array(head)) !== MAGIC) {
    throw new Error(`init: ${name} is not WebAssembly. A server may answer a wrong path with the site's HTML page.`)
  }
  return WebAssembly.compile(bytes).catch((cause) => {
    throw cannotStart(cause)
  })
}
