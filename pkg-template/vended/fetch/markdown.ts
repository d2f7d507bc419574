import { type Token, tokensOf } from './html.js'
import { webUrl } from './origins.js'

const HIDDEN = /^(svg|template|canvas|audio|video|object|select|button)$/
const BLOCK = /^(p|div|section|article|main|header|footer|nav|aside|blockquote|table|dl|figure|form|details|hr)$/
const LINE = /^(br|tr|dt|dd|caption|figcaption|summary)$/
const EMPHASIS: [RegExp, string][] = [
  [/^(b|strong)$/, '**'],
  [/^(i|em)$/, '_'],
  [/^(code|kbd)$/, '`'],
]

/** Deeper lists are indented no further, so that the output stays in proportion to the input. */
const DEEPEST_INDENT = 8

/** A page's text, headings, lists, links, tables and code, for a model to read. Links are made whole from `base`. */
export function toMarkdown(html: string, base: URL, maxLength: number): string {
  const writer = new MarkdownWriter(base)
  for (const token of tokensOf(html)) {
    writer.take(token)
    if (writer.text.length > maxLength) break
  }
  return writer.text
}

class MarkdownWriter {
  text = ''
  readonly #base: URL
  /** The white space and the opening marks that the next text will follow. With no text, they are never written. */
  #gap = ''
  #lineStart = ''
  #marks: string[] = []
  /** The items so far of each open list, or undefined for one with bullets. */
  readonly #lists: (number | undefined)[] = []
  #hidden: { name: string; depth: number } | undefined
  #link: URL | undefined
  #isPreformatted = false

  constructor(base: URL) {
    this.#base = base
  }

  take(token: Token): void {
    if (typeof token === 'string') {
      if (!this.#hidden) this.#takeText(token)
    } else if (this.#hidden || HIDDEN.test(token.name)) {
      this.#hidden ??= { name: token.name, depth: 0 }
      if (token.name === this.#hidden.name && !token.isEmpty) this.#hidden.depth += token.isEnd ? -1 : 1
      if (this.#hidden.depth <= 0) this.#hidden = undefined
    } else if (token.name === 'pre') this.#fence(token.isEnd)
    else if (!this.#isPreformatted) this.#takeTag(token)
    else if (token.name === 'br') this.text += '\n'
  }

  #takeText(text: string): void {
    if (this.#isPreformatted) {
      this.text += text.replaceAll('\r\n', '\n')
      return
    }
    if (/^\s/.test(text)) this.#gap ||= ' '
    this.#write(text.trim().replace(/\s+/g, ' '))
    if (/\s/.test(text.slice(-1))) this.#gap ||= ' '
  }

  #takeTag({ name, isEnd, attributes }: Exclude<Token, string>): void {
    const level = name === 'title' ? '1' : /^h([1-6])$/.exec(name)?.[1]
    const emphasis = EMPHASIS.find(([names]) => names.test(name))?.[1]
    if (level) {
      this.#break('\n\n')
      this.#lineStart = isEnd ? '' : `${'#'.repeat(Number(level))} `
    } else if (emphasis) {
      if (isEnd) this.#close(emphasis, emphasis)
      else this.#marks.push(emphasis)
    } else if (name === 'a') {
      if (this.#link) this.#close('[', `](${this.#link})`)
      this.#link = isEnd ? undefined : webUrl(attributes.get('href'), this.#base)
      if (this.#link) this.#marks.push('[')
    } else if (name === 'img') {
      const [alt, url] = [attributes.get('alt')?.trim() ?? '', webUrl(attributes.get('src'), this.#base)]
      this.#write(alt && url ? `![${alt}](${url})` : alt)
    } else if (name === 'ul' || name === 'ol') {
      if (isEnd) this.#lists.pop()
      this.#break(this.#lists.length > 0 ? '\n' : '\n\n')
      if (!isEnd) this.#lists.push(name === 'ol' ? 0 : undefined)
    } else if (name === 'li') {
      this.#break('\n')
      this.#lineStart = isEnd ? '' : this.#nextBullet()
    } else if (name === 'td' || name === 'th') {
      this.#gap ||= ' '
      if (!isEnd) this.#write('|')
      this.#gap ||= ' '
    } else if (BLOCK.test(name)) this.#break('\n\n')
    else if (LINE.test(name)) this.#break('\n')
  }

  #nextBullet(): string {
    const depth = Math.max(this.#lists.length - 1, 0)
    const count = this.#lists[depth]
    if (count !== undefined) this.#lists[depth] = count + 1
    return '   '.repeat(Math.min(depth, DEEPEST_INDENT)) + (count === undefined ? '- ' : `${count + 1}. `)
  }

  #fence(isEnd: boolean): void {
    if (isEnd !== this.#isPreformatted) return
    this.#isPreformatted = !isEnd
    this.#break(isEnd ? '\n' : '\n\n')
    this.#write(isEnd ? '```' : '```\n')
    if (isEnd) this.#break('\n\n')
  }

  #break(gap: string): void {
    if (this.#gap !== '\n\n') this.#gap = gap
  }

  #close(opening: string, closing: string): void {
    if (this.#marks.at(-1) === opening) this.#marks.pop()
    else this.text += closing
  }

  #write(text: string): void {
    if (!text) return
    this.text += (this.text && this.#gap) + this.#lineStart + this.#marks.join('') + text
    this.#gap = this.#lineStart = ''
    this.#marks = []
  }
}
