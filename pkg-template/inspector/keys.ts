import { encodeSecrets, type Secrets } from '../models/redact.js'
import { rust } from '../runtime/wasm.js'
import type { Clean } from './text.js'

/** Short-lived credentials would otherwise pile up. */
const MOST_KEPT = 16

/** The headers whose values are shown. Any other may be a credential, whatever it is called. */
const HARMLESS = /^(accept|content-type|user-agent|x-amz-date|anthropic-(version|beta|dangerous-.*)|openai-beta)$/i

/** SigV4's, which a server may quote. It is no key, but would let the request be sent again. */
const SIGNATURE = /(?<=Signature(=|%3D))[\da-f]{64}/gi

/** The latest credentials that a recorder's models have used. Rust finds them in a text. */
export class Keys {
  readonly #known = new Set<string>()

  /** If they are new, gives a function that takes only them out of a text. */
  learn(secrets: Secrets): Clean | undefined {
    const encoded = encodeSecrets(secrets)
    const isNew = !this.#known.delete(encoded)
    this.#known.add(encoded)
    for (const oldest of this.#known) if (this.#known.size > MOST_KEPT) this.#known.delete(oldest)
    return isNew ? (text) => without(text, encoded) : undefined
  }

  readonly clean = (text: string): string => {
    const known = this.#known.size > 0 ? [...this.#known] : [encodeSecrets({})]
    const cleaned = known.reduce(without, text)
    return cleaned.replace(SIGNATURE, '[redacted]')
  }
}

function without(text: string, secrets: string): string {
  return rust().redactText(secrets, text) ?? text
}

export function requestHeadersAsText(headers: [string, string][]): string {
  return headersAsText(headers.map(([name, value]) => [name, HARMLESS.test(name) ? value : '[redacted]']))
}

export function headersAsText(headers: [string, string][]): string {
  return headers.map(([name, value]) => `${name}: ${value}`).join('\n')
}
