import { rust } from '../../runtime/wasm.js'
import { pagePart } from '../../wasm/parts/page.js'
import { nameOf } from './names.js'
import { Privacy } from './privacy.js'
import { gone, nodeOf } from './refs.js'
import { KINDS, kindOf, roleOf } from './roles.js'
import { Snapshot } from './snapshot.js'
import { isElement, isWithin, parentOf } from './tree.js'
import { watch } from './typing.js'
import { controlBehind, walk } from './walk.js'

export type { Snapshot }

export interface PageReaderOptions {
  root?: Element | string | undefined
  exclude?: string | undefined
}

/** Reads the page for a model. Every text that it gives or throws is free of secrets. */
export class PageReader {
  readonly #root: Element | string
  readonly #exclude: string | undefined

  constructor({ root = 'body', exclude }: PageReaderOptions = {}) {
    this.#root = root
    this.#exclude = exclude?.trim() || undefined
    if (globalThis.document) watch(document)
  }

  /** The outline, within its cap. `from` is the X of a `[from=X]` in an earlier one. */
  read(from?: string): string {
    const { page, secrets } = this.#look()
    const first = from?.trim() ? page.indexOf(nodeOf(from)) : undefined
    if (first === -1) throw gone()
    const skip = Number(/\d:(\d{1,9})/.exec(from ?? '')?.[1] ?? 0)
    const lines = rust(pagePart).writeOutline(page, page.shape(), secrets, first, skip)
    const title = rust(pagePart).maskName(document.title, secrets)
    return `Page: ${title}\nURL: ${maskAddress(location.href, secrets)}${lines || '\nThere is nothing to read.'}`
  }

  /** Throws, with a reason for the model, unless the ref names an element that may be read now. */
  find(ref: string): Element {
    const element = nodeOf(ref)
    if (!isElement(element)) throw new Error('That is only a place to read on from. Give the X of a [ref=X].')
    if (!this.mayUse(element)) throw gone()
    return element
  }

  describe(element: Element): { role: string; name: string } {
    const privacy = this.#privacy()
    const control = controlBehind(element, privacy)
    const role = roleOf(control ?? element)
    const parent = parentOf(element)
    let name = ''
    if (this.mayUse(element) && !(parent && privacy.isPrivate(parent))) {
      if (!control) name = nameOf(element, privacy)
      if (!name && kindOf(role) !== KINDS.field) name = new Snapshot(walk(element, privacy), privacy).text()
    }
    return { role: kindOf(role) === undefined ? 'generic' : role, name: rust(pagePart).maskName(name, this.#secrets()) }
  }

  isSecret(element: Element): boolean {
    return this.#privacy().isSecret(element)
  }

  isExcluded(element: Element): boolean {
    return isWithin(element, this.#privacy().isLeftOut)
  }

  /** It is within the root, and not excluded. */
  mayUse(element: Element): boolean {
    const root = this.findRoot()
    return isWithin(element, (node) => node === root) && !this.isExcluded(element)
  }

  /** The page as it is now, for `changes`. */
  snapshot(): Snapshot {
    return this.#look().page.keep()
  }

  /** The lines that came, changed or went since `before`, within a cap. Empty if there are none. */
  changes(before: Snapshot): string {
    const { page, secrets } = this.#look()
    return rust(pagePart).writeChanges(
      before,
      before.shape(),
      before.facts(),
      page,
      page.shape(),
      page.facts(),
      secrets,
    )
  }

  /** Makes the page's own words fit to be shown: on one line, with no secret and no ref. */
  mask(text: string): string {
    return rust(pagePart).maskText(text, this.#secrets())
  }

  /** A URL without its credentials, its query and its tokens. */
  address(url: string): string {
    return maskAddress(url, this.#secrets())
  }

  /** All the text of the page, on one line and with no cap. */
  text(): string {
    const { page, secrets } = this.#look()
    return rust(pagePart).maskText(page.text(), secrets)
  }

  #look(): { page: Snapshot; secrets: string } {
    const root = this.findRoot()
    if (!root?.isConnected) throw new Error('The part of the page that may be read (`root`) is not on this page.')
    const privacy = this.#privacy()
    const page = new Snapshot(this.isExcluded(root) ? [] : walk(root, privacy), privacy)
    return { page, secrets: privacy.secrets(root) }
  }

  findRoot(): Element | null {
    return typeof this.#root === 'string' ? document.querySelector(this.#root) : this.#root
  }

  #privacy(): Privacy {
    return new Privacy(this.#exclude)
  }

  #secrets(): string {
    return this.#privacy().secrets(this.findRoot() ?? document)
  }
}

function maskAddress(url: string, secrets: string): string {
  const address = new URL(url, document.baseURI)
  address.username = address.password = ''
  // Decoded, so that a secret is known in it.
  const decoded = address.href.replace(
    /(%[\da-f]{2})+/gi,
    (escaped) => new URLSearchParams(`=${escaped}`).get('') ?? '',
  )
  return rust(pagePart).maskAddress(decoded, secrets)
}
