import type * as is from '../../base/options.js'

/** Undefined unless the text is a whole http or https URL. */
export function webUrl(text: unknown, base?: URL): URL | undefined {
  if (typeof text !== 'string' || !URL.canParse(text.trim(), base)) return undefined
  const url = new URL(text.trim(), base)
  return /^https?:$/.test(url.protocol) ? url : undefined
}

/** A path or a wildcard is refused, since it would not do what it seems to. */
export const originRule: is.Rule = {
  expects: 'an origin such as "https://example.com", with a scheme and no path, user or wildcard',
  accepts(value) {
    const url = webUrl(value)
    return !!url && url.href.replace(/\/+$/, '') === url.origin && !/\*|%2A/.test(url.host)
  },
}

/** Throws unless the tool may send a request there. */
export function checkUrl(text: string, allowedOrigins: string[] | undefined, base?: URL): URL {
  const url = webUrl(text, base)
  const subject = base ? `The address that ${base.origin} redirects to` : 'The URL'
  if (!url) throw new Error(`${subject} must be a whole one that starts with http:// or https://`)
  if (url.username || url.password) throw new Error(`${subject} must not have a user name or a password`)
  const allowed = allowedOrigins?.map((origin) => webUrl(origin)?.origin)
  if (allowed?.includes(url.origin) === false) {
    throw new Error(`${subject} is on ${url.origin}, which is not allowed. Allowed: ${allowed.join(', ') || 'none'}`)
  }
  return url
}
