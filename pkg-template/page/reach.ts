import type { PageReader } from './outline/reader.js'
import { closest, isWithin, matches } from './outline/tree.js'
import { nameFor } from './words.js'

/** Scrolls to the element, and throws the reason if a person could not use it now. */
export function reach(element: Element, reader: PageReader): void {
  const control = (element as HTMLLabelElement).control ?? element
  if (matches(control, ':disabled') || closest(element, '[aria-disabled=true],[inert]')) {
    throw new Error('That element is disabled.')
  }
  if (!element.checkVisibility({ visibilityProperty: true })) throw new Error('That element is hidden.')
  // The middle of the window is clear of sticky headers, but the page should not jump for nothing.
  if (!coverOf(element)) return
  element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' })
  const cover = coverOf(element)
  if (cover === true) throw new Error('That element is covered, or off the screen.')
  if (cover)
    throw new Error(`That element is covered by ${nameFor(closest(cover, 'dialog,[role=dialog]') ?? cover, reader)}.`)
}

/** What would take a click in its place, or `true` if nothing would. The agent's own panel may lie over anything. */
function coverOf(element: Element): Element | true | undefined {
  // A styled checkbox is often drawn by its label alone.
  const parts = [element, ...((element as HTMLInputElement).labels ?? [])]
  const tree = element.getRootNode() as Document | ShadowRoot
  const hits = parts.map((part) => {
    const { x, y } = middleOf(part)
    return tree.elementsFromPoint(x, y).find((hit) => !closest(hit, '[data-belay-exclude]'))
  })
  const isOwn = (hit?: Element) =>
    hit && (hit === (tree as ShadowRoot).host || isWithin(hit, (node) => parts.includes(node as Element)))
  if (!hits.some(isOwn)) return !hits[0] || matches(hits[0], 'html,body') || hits[0]
  const frame = element.ownerDocument.defaultView?.frameElement
  return frame && element.ownerDocument !== document ? coverOf(frame) : undefined
}

/** Of its first line, since the middle of a link that wraps may be beside it. */
export function middleOf(element: Element): { x: number; y: number } {
  const { x, y, width, height } = element.getClientRects()[0] ?? element.getBoundingClientRect()
  return { x: x + width / 2, y: y + height / 2 }
}
