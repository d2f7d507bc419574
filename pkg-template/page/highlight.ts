const POLL_MS = 250

/** Outlines the element that a person is being asked about. */
export class Highlight {
  readonly #find: () => Element | undefined | false
  #element: Element | undefined | false
  #animation: Animation | undefined
  #timer: ReturnType<typeof setTimeout> | undefined

  /** `find` gives `false` if nothing is being asked, and `undefined` if the element is not on the page now. */
  constructor(find: () => Element | undefined | false) {
    this.#find = find
  }

  /** Keeps looking while the question is open, since a page may draw the element late, or again. */
  readonly update = (): void => {
    const element = this.#find()
    clearTimeout(this.#timer)
    if (element !== false) this.#timer = setTimeout(this.update, POLL_MS)
    if (element === this.#element) return
    this.#element = element
    this.#animation?.cancel()
    if (!element) return
    element.scrollIntoView({ block: 'nearest' })
    // An animation changes no attribute, works in any shadow root, and needs nothing of a Content Security Policy.
    const outline = { outline: '3px solid #e8590c', outlineOffset: '2px' }
    this.#animation = element.animate([outline, outline], { fill: 'forwards' })
  }
}
