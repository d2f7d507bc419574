// Where a native model's requests go, and the rules for the options that say so.
import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import { rust } from '../runtime/wasm.js'

/** A key, or a function that is asked for one on each attempt. */
export type ApiKey = string | (() => string | Promise<string>)

/** Used in place of the global `fetch`. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>

/** Extra request headers. `null` removes one that Belay would send. In a page, each has to pass the server's CORS rules. */
export type HeaderList = Record<string, string | null | undefined> | Headers | [string, string][]

/** What the `clientConfig` of Anthropic's SDK and of OpenAI's have in common. */
export interface VendorClientConfig {
  /** Another place for the model's `apiKey`, which wins. */
  apiKey?: ApiKey | null | undefined
  defaultHeaders?: HeaderList | undefined
  /** Added to each request's URL, such as Azure's `api-version`. */
  defaultQuery?: Record<string, string | undefined> | undefined
  fetch?: Fetch | undefined
  /** Another name for `stallTimeoutMs`. */
  timeout?: number | undefined
  /** Has no effect: the agent's `retryStrategy` does all the retrying. */
  maxRetries?: number | undefined
  /** Accepted, and not needed. */
  dangerouslyAllowBrowser?: boolean | undefined
}

/** `{ apiKey }`, or AWS's `{ accessKeyId, secretAccessKey, sessionToken }`. */
export type Credentials = {
  [Key in 'apiKey' | 'authToken' | 'accessKeyId' | 'secretAccessKey' | 'sessionToken']?: string | undefined
}

/** An object with no keys but these. */
export type Keyed<Key extends string> = { [K in Key]?: unknown }

export interface Connection {
  /** Absolute, or relative to the page. */
  baseUrl: string
  headers?: HeaderList | undefined
  fetch?: Fetch | undefined
  /** A function is called on each attempt. */
  credentials?: Credentials | (() => Promise<Credentials>) | undefined
  /** Anything else that the protocol needs, such as a region. Rust finds it in `Call::connection`. */
  extra?: Keyed<'region' | 'userAgent' | 'vertex' | 'project' | 'location' | 'apiVersion'>
}

export function keyCredentials(apiKey: ApiKey | undefined): Connection['credentials'] {
  if (typeof apiKey !== 'function') return { apiKey }
  return async () => {
    const key = await apiKey()
    if (typeof key === 'string' && key.trim()) return { apiKey: key }
    throw new TypeError(`The apiKey function must return a key, but gave ${is.describe(key, true)}`)
  }
}

/** No model looks in the environment: a page has none, and a key found there could go to an endpoint it is not for. */
export function missingKey(owner: string, endpointOption: string): TypeError {
  return new TypeError(
    `${owner}: option "apiKey" is required, unless "${endpointOption}" is your own. Belay reads no environment variable`,
  )
}

export function withQuery(url: string, query: Record<string, string | undefined> = {}): string {
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined)
  return pairs.length === 0 ? url : `${url.trim()}${url.includes('?') ? '&' : '?'}${new URLSearchParams(pairs)}`
}

export function headerEntries(headers: HeaderList = {}): [string, string | null | undefined][] {
  return Symbol.iterator in headers ? [...headers] : Object.entries(headers)
}

// Rust judges what can be sent, but is asked only about what is not this plain: making a model must not compile the wasm.
const PLAIN_URL = /^(\/|https?:\/\/(([a-z\d-]+\.)*[a-z]+|127\.0\.0\.1)(:[1-5]?\d{1,4})?(\/|$))/

function headerProblem(name: string, value: string): string | undefined {
  return /^[\w-]+$/.test(name) && /^[ -~]*$/.test(value) ? undefined : rust().checkHeader(name, value)
}

/** A rule that also asks whether the value can be sent. */
function sendable(base: is.Rule, problemWith: (value: never) => string | undefined): is.Rule {
  return {
    ...base,
    descend(value, { owner, path }) {
      const problem = problemWith(value as never)
      if (problem) throw new TypeError(`${owner}: option "${path}" ${problem}`)
    },
  }
}

export const endpointRule = /* @__PURE__ */ sendable(is.text, (url: string) => {
  const problem = PLAIN_URL.test(url) ? undefined : rust().checkEndpoint(url)
  // Keys get pasted into the wrong field, and URLs can hold them, so only what looks like a plain address is shown.
  return problem && /^[^?@]*[.:/][^?@]*$/.test(url) ? `${problem}, but got ${is.describe(url)}` : problem
})

/** A key or other credential that goes into a header. */
export const secretRule = /* @__PURE__ */ sendable({ ...is.text, secret: true }, (key: string) =>
  headerProblem('authorization', key),
)

export const apiKeyRule = /* @__PURE__ */ is.either(secretRule, is.function)

export const headersRule = /* @__PURE__ */ sendable(
  { expects: 'an object of headers', secret: true, accepts: (value) => typeof value === 'object' && value !== null },
  (headers: HeaderList) => {
    for (const [name, value] of headerEntries(headers)) {
      const problem = typeof (value ?? '') === 'string' ? headerProblem(name, value ?? '') : 'is not a string'
      if (problem) return `has a header, ${is.describe(name.split(/[\s:]/)[0])}, that ${problem}`
    }
    return undefined
  },
)

export const maxRetriesRule: is.Rule = {
  expects: 'an integer of 0 or more',
  accepts: (value) => is.count.accepts(value),
  descend(_, { owner, path }) {
    warnOnce(`${owner}: "${path}" has no effect, because the agent does all the retrying. Set its "retryStrategy".`)
  },
}

export const clientRule = /* @__PURE__ */ is.refused(
  'Belay makes its own requests. Pass "apiKey", and the URL, headers and fetch in "clientConfig"',
)
