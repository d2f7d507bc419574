import { computeAccessibleName } from './accessibility.js'
import type { Privacy } from './privacy.js'
import { labelledBy } from './tree.js'

const NOT_DRAWN = { getPropertyValue: () => 'none' } as unknown as CSSStyleDeclaration

/** For saying what has gone: a name cannot be computed once its element has left the page. */
const lastNames = new WeakMap<Element, string>()

export function lastNameOf(element: Element): string {
  return lastNames.get(element) ?? ''
}

/** The accessible name, made of nothing private. It is not yet masked. */
export function nameOf(element: Element, privacy: Privacy): string {
  if (!element.isConnected || !element.ownerDocument.defaultView) return lastNameOf(element)

  // A name takes in the values of fields in its label, so the library is told that what is private is not drawn.
  // It reads the targets of `aria-labelledby` even then, so an element that has a private one is not drawn either.
  const isWithheld = (part: Element) =>
    (part !== element && privacy.isPrivate(part)) ||
    labelledBy(part).some((label) => privacy.isPrivate(label) || (label.contains(part) && privacy.isPrivate(part)))
  const computed = computeAccessibleName(element, {
    getComputedStyle: (part, pseudo) => (isWithheld(part) ? NOT_DRAWN : getComputedStyle(part, pseudo)),
  })
  const name = computed || element.getAttribute('placeholder') || ''
  lastNames.set(element, name)
  return name
}
