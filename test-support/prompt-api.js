// A fake of the browser's Prompt API, written from its specification. Its model is a script, and a token is four characters.

/**
 * Sets the global `LanguageModel`, and gives `LanguageModel.fake`: these options, which a test may change, and what it
 * has seen. It uses nothing from outside, so Playwright can run it in a page.
 *
 * @param {object} options
 * @param {Array} [options.replies] Each is a text, or a list of steps: a text, `{ error, message }`, or `{ hold: true }`,
 *   which waits for an abort.
 * @param {string} [options.availability] With `downloadable`, `create` waits for the test to call `download(fraction)`.
 * @param {string} [options.refusedKeyword] One that no constraint may have.
 */
export function installPromptApi(options) {
  const defaults = { replies: [], availability: 'available', contextWindow: 4096, hasActivation: true }
  const fake = { ...defaults, ...options, created: [], prompts: [], openSessions: 0 }
  const tokens = (turns) => turns.reduce((sum, { content }) => sum + Math.ceil(content.length / 4), 0)
  const tooLarge = () => new DOMException('The input is too large.', 'QuotaExceededError')
  const aborted = (signal) =>
    new Promise((_, reject) => {
      signal?.throwIfAborted()
      signal?.addEventListener('abort', () => reject(signal.reason))
    })

  function checkTurns(turns, mayHaveSystem) {
    for (const [index, { role, content }] of turns.entries()) {
      const roles = mayHaveSystem && index === 0 ? ['system', 'user', 'assistant'] : ['user', 'assistant']
      if (!roles.includes(role) || typeof content !== 'string') throw new TypeError(`Turn ${index} is not valid.`)
    }
  }

  class Session extends EventTarget {
    contextWindow = fake.contextWindow
    #initial
    #turns = []
    #destruction = new AbortController()

    constructor(initial, signal) {
      super()
      this.#initial = initial
      fake.openSessions++
      this.#destruction.signal.addEventListener('abort', () => fake.openSessions--)
      signal?.addEventListener('abort', () => this.#destruction.abort(signal.reason))
    }

    get contextUsage() {
      return tokens([...this.#initial, ...this.#turns])
    }

    async measureContextUsage(input, { signal } = {}) {
      signal?.throwIfAborted()
      return tokens(input)
    }

    promptStreaming(input, { signal, responseConstraint, omitResponseConstraintInput } = {}) {
      checkTurns(input, false)
      if (omitResponseConstraintInput && !responseConstraint) throw new TypeError('There is no constraint to omit.')
      const stop = AbortSignal.any([this.#destruction.signal, signal].filter(Boolean))
      const pieces = this.#reply(input, responseConstraint, stop)
      return new ReadableStream({
        async pull(stream) {
          const { done, value } = await pieces.next()
          return done ? stream.close() : stream.enqueue(value)
        },
      })
    }

    async *#reply(input, constraint, signal) {
      if (fake.refusedKeyword && JSON.stringify(constraint ?? {}).includes(`"${fake.refusedKeyword}"`))
        throw new DOMException('The request is invalid.', 'NotSupportedError')
      if (tokens([...this.#initial, ...input]) > this.contextWindow) throw tooLarge()
      fake.prompts.push({ turns: [...this.#initial, ...input], constraint })
      if (fake.replies.length === 0) throw new Error('The script has no reply left.')
      const reply = { role: 'assistant', content: '' }
      for (const step of [fake.replies.shift()].flat()) {
        signal.throwIfAborted()
        if (step.hold) await aborted(signal)
        if (step.error) throw new DOMException(step.message, step.error)
        reply.content += step
        yield step
      }
      this.#turns.push(...input, reply)
      if (this.contextUsage <= this.contextWindow) return
      while (this.contextUsage > this.contextWindow) this.#turns.shift()
      this.dispatchEvent(new Event('contextoverflow'))
    }

    destroy() {
      this.#destruction.abort(new DOMException('The session was destroyed.', 'AbortError'))
    }
  }

  function download(report) {
    if (fake.availability === 'downloadable' && !fake.hasActivation)
      throw new DOMException('Requires a user gesture.', 'NotAllowedError')
    fake.availability = 'downloading'
    return new Promise((resolve, reject) => {
      fake.failDownload = () => reject(new DOMException('The download failed.', 'NetworkError'))
      fake.download = (fraction) => {
        if (fraction < 1) return report(fraction)
        fake.availability = 'available'
        resolve()
      }
    })
  }

  globalThis.LanguageModel = {
    fake,
    availability: async () => fake.availability,
    async create({ signal, monitor, initialPrompts = [], ...rest } = {}) {
      signal?.throwIfAborted()
      checkTurns(initialPrompts, true)
      if (fake.availability === 'unavailable') throw new DOMException('The model is unavailable.', 'NotSupportedError')
      fake.created.push(rest)
      const target = new EventTarget()
      const report = (loaded) =>
        target.dispatchEvent(Object.assign(new Event('downloadprogress'), { loaded, total: 1 }))
      monitor?.(target)
      report(0)
      if (fake.availability !== 'available') await Promise.race([download(report), aborted(signal)])
      report(1)
      if (tokens(initialPrompts) > fake.contextWindow) throw tooLarge()
      return new Session(initialPrompts, signal)
    },
  }
  return fake
}
