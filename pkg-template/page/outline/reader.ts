export interface PageReaderOptions {
  root?: Element | string | undefined
  exclude?: string | undefined
}

export type Snapshot = readonly string[]

const CONTROLS = 'a[href],button,input:not([type=hidden]),select,textarea'
const ROLES: Record<string, string> = { a: 'link', select: 'combobox', checkbox: 'checkbox', radio: 'radio' }
const elements: Element[] = []
const firstRef = Date.now() % 1e8

/** Reads the page for a model. */
export class PageReader {
  readonly #options: PageReaderOptions

  constructor(options: PageReaderOptions = {}) {
    this.#options = options
  }

  read(_from?: string): string {
    return [`Page: ${document.title}`, `URL: ${this.address(location.href)}`, ...this.snapshot()].join('\n')
  }

  find(ref: string): Element {
    const element = elements[Number(ref.slice(1)) - firstRef]
    if (!element?.isConnected) throw new Error('That ref is no longer on the page. Read the page again.')
    return element
  }

  describe(element: Element): { role: string; name: string } {
    const { localName, type, labels } = element as HTMLInputElement
    const role = ROLES[localName] ?? ROLES[type] ?? (element.matches('button,[type=submit]') ? 'button' : 'textbox')
    return { role, name: (element.ariaLabel ?? (labels?.[0] ?? element).textContent).trim() }
  }

  isSecret(element: Element): boolean {
    return element.matches('[type=password],[type=hidden],[autocomplete^=cc-],[autocomplete=one-time-code]')
  }

  isExcluded(element: Element): boolean {
    return element.closest(`[data-belay-exclude],${this.#options.exclude ?? 'belay-inspector'}`) !== null
  }

  snapshot(): Snapshot {
    const { root = 'body' } = this.#options
    const all = (typeof root === 'string' ? document.querySelector(root) : root)?.querySelectorAll('*') ?? []
    return [...all].flatMap((element) => {
      if (this.isExcluded(element) || !element.checkVisibility()) return []
      if (!element.matches(CONTROLS)) return element.childElementCount ? [] : `- text: ${element.textContent.trim()}`
      if (!elements.includes(element)) elements.push(element)
      const { role, name } = this.describe(element)
      const value = this.isSecret(element) ? '' : (element as HTMLInputElement).value
      return `- ${role} "${name}" [ref=e${firstRef + elements.indexOf(element)}]${value ? `: ${value}` : ''}`
    })
  }

  changes(before: Snapshot): string {
    return this.snapshot()
      .filter((line) => !before.includes(line))
      .join('\n')
  }

  mask(text: string): string {
    return text
  }

  address(url: string): string {
    const { origin, pathname } = new URL(url)
    return origin + pathname
  }

  text(): string {
    return this.snapshot().join('\n')
  }
}
