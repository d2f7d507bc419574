// The keys that one server has been given, and may say back.
import { type Secrets as Known, redact } from '../models/redact.js'
import type { McpClientConfig } from './config.js'

/** The SDK's HTTP transports have no public way to ask for these. */
interface TransportFields {
  _url?: URL
  _requestInit?: { headers?: object }
}

/** Hosted servers put the key in the path. Unlike a name, it has a long run of letters with digits among them. */
const KEY_IN_PATH = /(?=[a-z]*\d)[a-z\d]{12}/i

export class Secrets {
  readonly #known: Known
  readonly #suspects: string[]
  readonly #tokens = new Set<string>()

  constructor({ url, headers, auth, transport }: McpClientConfig) {
    const { _url, _requestInit } = (transport ?? {}) as TransportFields
    const credentials = { clientSecret: auth?.clientSecret }
    this.#known = { url: url ?? _url, headers: headers ?? _requestInit?.headers, credentials }
    const path = String(this.#known.url ?? '').replace(/^.*?\/\/[^/]*|[?#].*/g, '')
    this.#suspects = path.split('/').filter((segment) => KEY_IN_PATH.test(segment))
  }

  /** Notes the token in a request's headers, which OAuth gets and renews unseen. */
  learn(headers: HeadersInit | undefined): void {
    const authorization = new Headers(headers).get('authorization')
    if (!authorization || this.#tokens.has(authorization)) return
    this.#tokens.add(authorization)
    this.#known.options = [...this.#tokens].map((authorization) => ({ headers: { authorization } }))
  }

  /** For errors and logs, where what only looks like a key is masked too. */
  redact<T>(value: T): T {
    return redact(value, { ...this.#known, credentials: { ...this.#known.credentials, ...this.#suspects } })
  }

  /** For data, where a card's `****1234` has to stay. */
  redactKnown<T>(value: T): T {
    return redact(value, { ...this.#known, onlyKnown: true })
  }
}
