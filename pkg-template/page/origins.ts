const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])(?![\w.])/i

/** Links that only keep the browser from following them. */
const INERT_LINK = /^javascript:\s*(void\s*\(?0\)?)?;?$/

/** Where an action may lead. */
export class Origins {
  readonly #allowed: string[] | undefined

  constructor(allowed: string[] | undefined) {
    this.#allowed = allowed?.map(readOrigin)
  }

  /** Why the page may not go there, if it may not. */
  objection(url: URL): string | undefined {
    const allowed = this.#allowed ?? [originOf(location)]
    if (allowed.includes(originOf(url)) || !leavesPage(url)) return undefined
    const place = url.host ? originOf(url) : `a ${url.protocol} address`
    return `It leads to ${place}, which is outside the allowed origins (${allowed.join(', ') || 'none'}).`
  }
}

export function leavesPage({ href }: URL): boolean {
  return !(INERT_LINK.test(href) || href.startsWith(`${location.href.split('#')[0]}#`))
}

/** Not `origin`, which for a `blob:` address is that of the page that made it. */
function originOf({ protocol, host }: URL | Location): string {
  return `${protocol}//${host}`
}

function readOrigin(given: string, index: number): string {
  const text = given.trim()
  const href = text.includes('://') ? text : `http${LOOPBACK.test(text) ? '' : 's'}://${text}`
  const url = URL.canParse(href) ? new URL(href) : undefined
  // To drop a path would allow more than was written.
  if (url?.host && !/[*@]|:$/.test(text) && /^\/*$/.test(url.pathname + url.search)) return originOf(url)
  throw new TypeError(`PageTools: option "allowedOrigins[${index}]" must be an origin, with no path or wildcard`)
}
