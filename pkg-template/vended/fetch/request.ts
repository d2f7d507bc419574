// One request that a model has asked for, within the limits that the app has set.
import { anySignal, LONGEST_TIMER_MS } from '../../base/abort.js'
import { toError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { readBody } from './body.js'
import { checkUrl, originRule } from './origins.js'

export interface FetchOptions {
  /** The only origins that are sent a request, such as `https://example.com`. The default is any. */
  allowedOrigins?: string[]
  /** As in `fetch`. The default is `omit`, which sends no cookies, even to the page's own origin. */
  credentials?: 'omit' | 'same-origin' | 'include'
  /** The most that is read of a body. A longer one is an error. */
  maxBytes?: number
}

export function fetchRules(): Record<keyof FetchOptions, is.Rule> {
  return {
    allowedOrigins: is.listOf(originRule),
    credentials: is.oneOf('omit', 'same-origin', 'include'),
    maxBytes: is.positiveInteger,
  }
}

interface Asked {
  method: string
  url: string
  headers?: Record<string, string> | undefined
  body?: string | undefined
  /** In seconds, for the whole exchange. */
  timeout?: number | undefined
}

export const DEFAULT_TIMEOUT_SECONDS = 30

const REDIRECTS = [301, 302, 303, 307, 308]
const MAX_REDIRECTS = 20

/** Without this, a model takes a failure for a request that did nothing, and sends it again. */
const MAY_HAVE_ACTED = 'The server may still have acted on the request.'

/** Rejects unless the status is 2xx. */
export async function fetchText(
  asked: Asked,
  options: FetchOptions & { maxBytes: number },
  cancelSignal: AbortSignal | undefined,
): Promise<{ response: Response; text: string }> {
  const { method, url, timeout = DEFAULT_TIMEOUT_SECONDS } = asked
  const ending = new AbortController()
  const warning = isSafe(method) ? '' : `. ${MAY_HAVE_ACTED}`
  const late = () => ending.abort(new Error(`Timed out after ${timeout} seconds: ${method} ${url}${warning}`))
  const timer = setTimeout(late, Math.min(timeout * 1000, LONGEST_TIMER_MS))
  const signal = anySignal(cancelSignal, ending.signal)
  let wasRedirected = false
  try {
    const response = await follow(asked, options, signal, () => (wasRedirected = true))
    wasRedirected ||= response.redirected
    const { ok, status, statusText } = response
    // A gateway's 5xx says nothing of what the server behind it did.
    if (!ok) throw new Error(`HTTP ${`${status} ${statusText}`.trim()}: ${method} ${url}${status < 500 ? '' : warning}`)
    return { response, text: await readBody(response, options.maxBytes) }
  } catch (error) {
    if (signal.aborted) throw signal.reason
    const { message } = toError(error)
    // A server usually redirects a form once it has acted on it.
    if (!wasRedirected || !warning || message.endsWith(MAY_HAVE_ACTED)) throw error
    throw new Error(`After a redirect: ${message.replace(/\.$/, '')}${warning}`, { cause: error })
  } finally {
    clearTimeout(timer)
    // Closes any body that was not read to its end.
    ending.abort()
  }
}

/** With a list of origins, no redirect is followed until its target is known to be on the list. */
async function follow(
  asked: Asked,
  { allowedOrigins, credentials = 'omit' }: FetchOptions,
  signal: AbortSignal,
  onRedirect: () => void,
) {
  let url = checkUrl(asked.url, allowedOrigins)
  let { method, headers = {}, body = '' } = asked
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // A browser hides where a redirect leads, but can itself keep a request on the page's origin.
    const guard: RequestInit = isOwnOrigin(url) ? { mode: 'same-origin' } : { redirect: 'manual' }
    const init = { method, headers, body: body || null, credentials, signal, ...(allowedOrigins && guard) }
    // Made apart, so that a bad header is not taken for a failure of the network.
    const request = new Request(url, init)
    const response = await fetch(request, { signal }).catch((cause) => {
      throw new Error(explain(request, cause), { cause })
    })
    if (response.type === 'opaqueredirect') {
      throw new Error(
        `${method} ${url} was answered with a redirect. A browser hides where that leads, so it cannot be checked ` +
          'against the allowed origins, and was not followed. ' +
          (isSafe(method) ? 'Ask for the final URL.' : MAY_HAVE_ACTED),
      )
    }
    const location = response.headers.get('location')
    if (!allowedOrigins || !REDIRECTS.includes(response.status) || location === null) return response

    onRedirect()
    const next = checkUrl(location, allowedOrigins, url)
    // Any of them may hold a key that was meant for the first origin.
    if (next.origin !== url.origin) headers = Object.fromEntries(Object.entries(headers).filter(isAboutContent))
    if (response.status === 303 ? method !== 'HEAD' : response.status < 303 && method === 'POST') {
      method = 'GET'
      body = ''
    }
    url = next
  }
  throw new Error(`More than ${MAX_REDIRECTS} redirects: ${asked.method} ${asked.url}`)
}

function isSafe(method: string): boolean {
  return /^(GET|HEAD|OPTIONS)$/.test(method)
}

function isAboutContent([name]: [string, string]): boolean {
  return /^(accept|content-)/i.test(name)
}

function isOwnOrigin(url: URL): boolean {
  return url.origin === globalThis.location?.origin
}

/** A browser gives one error for all of these, so the message claims no more than it can know. */
function explain(request: Request, thrown: unknown): string {
  const { message, cause } = toError(thrown)
  const url = new URL(request.url)
  const page = globalThis.location?.origin
  const said = [`${request.method} ${url} failed: ${message}${cause instanceof Error ? ` (${cause.message})` : ''}.`]
  if (globalThis.navigator?.onLine === false) said.push('The browser is offline.')
  else if (request.mode === 'same-origin') said.push('The server is down, or has redirected to another origin.')
  else if (page && !isOwnOrigin(url)) {
    const cookies = request.credentials === 'include' ? ' and "Access-Control-Allow-Credentials: true"' : ''
    said.push(
      `The likely cause is CORS: a page may read from ${url.origin} only if it answers with ` +
        `"Access-Control-Allow-Origin: ${page}"${cookies}. If so, trying again will not help, and the app needs a ` +
        "proxy. A server that is down, or the page's Content Security Policy, looks the same.",
    )
  }
  if (!isSafe(request.method)) said.push(MAY_HAVE_ACTED)
  return said.join(' ')
}
