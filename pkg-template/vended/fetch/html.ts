// Reads HTML in one pass, with no DOM: a worker has no DOMParser, and nor has Node.

export type Token = string | { name: string; isEnd: boolean; isEmpty: boolean; attributes: Map<string, string> }

/** Elements whose content is not markup, and is skipped. */
const RAW = /^(script|style|textarea|iframe|noscript)$/

/** The names of U+00A0 to U+00FF, in order. */
const LATIN_1 = `nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 \
acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig \
Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave \
Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave \
iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml`

/** Each name ends with its character. A rarer name is left as it is written, which a model can still read. */
const OTHERS = `amp& lt< gt> quot" apos' ndash– mdash— lsquo‘ rsquo’ ldquo“ rdquo” hellip… bull• euro€ trade™ larr← rarr→`

let entities: Map<string, string> | undefined

export function* tokensOf(html: string): Generator<Token> {
  const opening = /<(?:(\/?)([a-z][^\s/>]*)|!--|[!?/])/gi
  const attribute = /[\s/]*(?:>|$|([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?)/y
  const find = (pattern: RegExp, from: number) => Object.assign(pattern, { lastIndex: from }).exec(html)
  const past = (end: string, from: number) => {
    const index = html.indexOf(end, from)
    return index < 0 ? html.length : index + end.length
  }
  for (let at = 0; at < html.length; ) {
    const open = find(opening, at)
    const text = html.slice(at, open?.index)
    if (text) yield decode(text)
    if (!open) return
    const name = open[2]?.toLowerCase()
    if (!name) {
      at = past(open[0] === '<!--' ? '-->' : '>', open.index + 2)
      continue
    }
    const attributes = new Map<string, string>()
    let part = find(attribute, opening.lastIndex)
    for (; part?.[1]; part = attribute.exec(html)) {
      attributes.set(part[1].toLowerCase(), decode(part[2] ?? part[3] ?? part[4] ?? ''))
    }
    at = attribute.lastIndex
    const isEnd = !!open[1]
    if (isEnd || !RAW.test(name)) yield { name, isEnd, isEmpty: !!part?.[0].endsWith('/>'), attributes }
    else at = find(new RegExp(`</${name}`, 'gi'), at)?.index ?? html.length
  }
}

function decode(text: string): string {
  entities ??= new Map([
    ...LATIN_1.split(' ').map((name, index) => [name, String.fromCharCode(0xa0 + index)] as const),
    ...OTHERS.split(' ').map((entry) => [entry.slice(0, -1), entry.slice(-1)] as const),
  ])
  return text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w{2,8}));/gi, (whole, number?: string, name = '') => {
    if (!number) return entities?.get(name) ?? whole
    const code = Number(`0${number}`)
    return code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? String.fromCodePoint(code) : '\ufffd'
  })
}
