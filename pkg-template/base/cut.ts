// Neither of these splits a surrogate pair: half of one is not text that a provider takes.

/** The start of a text. */
export function cut(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, '') : text
}

export function endOf(text: string, length: number): string {
  return text.length > length ? text.slice(text.length - length).replace(/^[\udc00-\udfff]/, '') : text
}
