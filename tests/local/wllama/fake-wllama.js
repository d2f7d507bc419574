// Stands in for wllama's class, in Node or in a page. tests/live/wllama.live.js runs the real one.

/** A module that holds only its name. */
export const wasmNamed = (name) => `\0asm\x01\0\0\0\0${String.fromCharCode(name.length + 1, name.length)}${name}`

export const WASM = new Blob([wasmNamed('engine')])
export const GGUF = new Blob(['GGUF', 'weights'])

const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })

export const says = (content) => [chunk({ role: 'assistant', content }), chunk({}, 'stop')]

export const calls = (name, input) => [
  chunk({ tool_calls: [{ index: 0, id: 'call-1', function: { name, arguments: JSON.stringify(input) } }] }),
  chunk({}, 'tool_calls'),
]

/** As wllama throws a request that llama.cpp has refused. */
export const refuses = (message) => () => {
  throw Object.assign(new Error(message), { type: 'inference_error' })
}

/**
 * Gives the class, and what it has `seen`. A reply is a list of chunks, or a function of the request that gives one.
 * `onLoad(logger)` runs as a model is loaded.
 */
export function fakeWllama({ replies = [], onLoad, release = 'b1-aaaa', needsCompat = false } = {}) {
  const seen = { loads: [], requests: [], exits: 0 }
  class Wllama {
    static getLibllamaVersion = () => release
    compat = { wasm: 'https://cdn.invalid/wllama.wasm' }

    constructor(paths, { logger }) {
      Object.assign(this, { paths, logger })
    }

    setCompat(compat) {
      this.compat = compat
    }

    getWorkerResources() {
      return { compat: needsCompat && this.compat !== null }
    }

    async loadModel(files, params) {
      this.params = params
      const wasm = await (await fetch(this.paths.default)).blob()
      seen.loads.push({ files, params, wasm, compat: this.compat })
      await onLoad?.(this.logger)
    }

    getLoadedContextInfo() {
      return { n_ctx: this.params.n_ctx, n_ctx_train: 8192 }
    }

    async createChatCompletion(request) {
      seen.requests.push(request)
      const reply = replies.shift()
      for (const chunk of typeof reply === 'function' ? await reply(request) : reply) request.onData(chunk)
    }

    async exit() {
      seen.exits++
    }
  }
  return { Wllama, seen }
}
