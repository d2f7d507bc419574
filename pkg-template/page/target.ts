// What a person approves is an element as it stands: its words, its row, its form's values and where it leads.
// A ref does not say that. It dies with a reload, and a framework may give its element other content.
import { rust } from '../runtime/wasm.js'
import { pagePart } from '../wasm/parts/page.js'
import { contentOf } from './outline/privacy.js'
import type { PageReader } from './outline/reader.js'
import { closest, isElement, matches, parentOf, treesOf } from './outline/tree.js'

/** Digests, so that nothing of the page is stored. */
export type Likeness = { tag: string; own: number; setting: number }

/** More text than this around an element is the page, and not the element's row. */
const LONGEST_ROW = 300
const LONGEST_ROW_SHOWN = 80

export class Targets {
  readonly #reader: PageReader

  constructor(reader: PageReader) {
    this.#reader = reader
  }

  likeness(element: Element): Likeness {
    return { tag: element.localName, own: this.#own(element), setting: this.#setting(element) }
  }

  /** The one element of the page that is like that. */
  find({ tag, own, setting }: Likeness): Element | undefined {
    const found = this.#twins(tag, own).filter((twin) => this.#setting(twin) === setting)
    return found.length === 1 ? found[0] : undefined
  }

  /** What tells it from others with its words, as with the "Delete" of each row. Empty if there are none. */
  neighbours(element: Element): string {
    const text = this.#text(element)
    const twins = this.#twins(element.localName, this.#own(element))
    const hasTwins = twins.some((twin) => twin !== element && this.#text(twin) === text)
    return hasTwins ? this.#reader.mask(this.#row(element)).slice(0, LONGEST_ROW_SHOWN) : ''
  }

  /** These are secrets, and a form's token changes with each load. So they are compared only in memory. */
  hiddenValues(element: Element): string {
    return JSON.stringify(this.#fields(element).map((field) => field.type === 'hidden' && field.value))
  }

  #twins(tag: string, own: number): Element[] {
    return this.#all(CSS.escape(tag)).filter(
      (element) => this.#own(element) === own && element.checkVisibility() && !this.#reader.isExcluded(element),
    )
  }

  /** Quick, since it is asked of every element with that tag. */
  #own(element: Element): number {
    return digest([element.textContent, element.ariaLabel, element.getAttribute('name')])
  }

  #setting(element: Element): number {
    const form = formOf(element)
    const attributes = [closest(element, 'a') ?? element, form].flatMap((each) =>
      ['href', 'action', 'method', 'formaction', 'formmethod'].map((name) => each?.getAttribute(name)),
    )
    // A person may well type their password after they are asked.
    const values = this.#fields(element)
      .filter((field) => !this.#reader.isSecret(field))
      .map((field) => [
        contentOf(field),
        field.ariaChecked ?? field.checked,
        [...(field.selectedOptions ?? [])].map(({ index }) => index),
      ])
    const { value } = matches(element, 'button,[type=radio],[type=checkbox]') ? (element as HTMLButtonElement) : {}
    return digest([
      location.href.replace(location.origin, ''),
      attributes,
      value,
      this.#text(element),
      this.#row(element),
      form && this.#text(form),
      values,
    ])
  }

  /** Those of its form. Without one, a script may read any on the page. */
  #fields(element: Element): (HTMLInputElement & Partial<Pick<HTMLSelectElement, 'selectedOptions'>>)[] {
    const form = formOf(element)
    const fields = this.#all('input,select,textarea,[contenteditable],[aria-checked]') as HTMLInputElement[]
    return fields.filter((field) => (!form || formOf(field) === form) && !this.#reader.isExcluded(field))
  }

  /** The text of its row, or else of the first thing around it that has any of its own. */
  #row(element: Element): string {
    const own = this.#text(element)
    const row = closest(element, 'tr,li,article,[role=row],[role=listitem]')
    for (let around = row ?? parentOf(element); around && this.#reader.mayUse(around); around = parentOf(around)) {
      const text = this.#text(around)
      if (text !== own) return row || text.length <= LONGEST_ROW ? text : ''
    }
    return ''
  }

  #text(node: Node): string {
    if (!isElement(node)) return node.nodeType === Node.TEXT_NODE ? (node as Text).data.replace(/\s+/g, ' ').trim() : ''
    const isShown = node.checkVisibility() || getComputedStyle(node).display === 'contents'
    if (!isShown || matches(node, 'textarea,select,[contenteditable],[role=timer]') || this.#reader.isExcluded(node))
      return ''
    const assigned = (node as Partial<HTMLSlotElement>).assignedNodes?.({ flatten: true })
    return [...(assigned ?? (node.shadowRoot ?? node).childNodes)].flatMap((child) => this.#text(child) || []).join(' ')
  }

  #all(selector: string): Element[] {
    const root = this.#reader.findRoot()
    const trees = root ? [...treesOf(root), ...(root.shadowRoot ? treesOf(root.shadowRoot) : [])] : []
    return trees.flatMap((tree) => [...tree.querySelectorAll(selector)])
  }
}

function formOf(element: Element): Element | undefined {
  return (element as HTMLInputElement).form ?? closest(element, 'form')
}

function digest(facts: unknown[]): number {
  return rust(pagePart).digestText(JSON.stringify(facts))
}
