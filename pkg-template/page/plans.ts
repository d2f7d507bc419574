// Checks an action against the page as it is, and words it. Nothing is done until `perform`.

import { controlOf, type Destination, destinationOfClick, destinationOfForm } from './destination.js'
import { activatedBy, BUTTONS, click, fill, press, select, TOGGLES } from './gestures.js'
import type { PageReader } from './outline/reader.js'
import { matches } from './outline/tree.js'
import { reach } from './reach.js'
import type { PageAction } from './types.js'
import { nameFor, plain } from './words.js'

/** Each tool has some of these, as its schema says. */
export type ActionInput = { ref?: string; value: string; values: string[]; key: string; url: string }

export interface Plan {
  words: string
  destination?: Destination | undefined
  perform(): void
}

const SECRET_FIELD = 'That field is secret. Ask the user to fill it in.'

const MOST_OPTIONS_LISTED = 50

/** Throws the reason if it cannot be done. `element` is absent for a navigation. */
export function planFor(
  tool: PageAction['tool'],
  input: ActionInput,
  element: Element | undefined,
  reader: PageReader,
): Plan {
  if (!element) {
    const url = new URL(input.url, document.baseURI)
    // What the model wrote is given whole, since a query can carry data away. What it takes over from this page's
    // address, as "#top" does, may hold a secret.
    const isWhole = url.href === new URL(input.url, new URL('/', document.baseURI)).href
    const place = isWhole ? url.href : `${input.url} from ${reader.address(document.baseURI)}`
    return { words: `Go to ${reader.mask(place)}`, destination: { url }, perform: () => location.assign(url) }
  }
  const target = element as HTMLInputElement
  const name = nameFor(target, reader)
  reach(target, reader)
  if (tool === 'page_click') return activate(`Click ${name}`, target, () => click(target), reader)
  if (tool === 'page_press') {
    const { key } = input
    return activate(`Press ${key} on ${name}`, activatedBy(target, key), () => press(target, key), reader)
  }
  if (reader.isSecret(target)) throw new Error(SECRET_FIELD)
  if (tool === 'page_fill') {
    checkFill(target, input.value)
    return { words: `Fill ${name} with ${JSON.stringify(input.value)}`, perform: () => fill(target, input.value) }
  }
  const list = element as HTMLSelectElement
  const chosen = findOptions(list, input.values, reader)
  return { words: `Choose ${labelsOf(chosen, reader)} in ${name}`, perform: () => select(list, chosen) }
}

/** A key or a label may work another element than the one that the model named. */
function activate(words: string, worked: Element | undefined, perform: () => void, reader: PageReader): Plan {
  if (!worked) return { words, perform }
  if (!reader.mayUse(controlOf(worked) ?? worked)) throw new Error('That element is excluded. Ask the user.')
  const isForm = matches(worked, 'form')
  return {
    words,
    destination: isForm ? destinationOfForm(worked as HTMLFormElement) : destinationOfClick(worked),
    perform,
  }
}

function checkFill(field: HTMLInputElement, value: string): void {
  if (field.isContentEditable) return
  if (!matches(field, `textarea,input:not(${BUTTONS},${TOGGLES},[type=file])`)) {
    throw new Error('That element takes no text. Use page_select or page_click.')
  }
  if (field.readOnly) throw new Error('That field is read-only.')
  if (field.maxLength >= 0 && value.length > field.maxLength) {
    throw new Error(`That field takes at most ${field.maxLength} characters.`)
  }
  // The browser empties a field that is given what it cannot hold, so a copy goes first.
  const copy = Object.assign(field.cloneNode() as HTMLInputElement, { value })
  if (value.trim() && !copy.value) {
    throw new Error(`That field takes a ${field.type}, in HTML's format.`)
  }
}

function findOptions(list: HTMLSelectElement, wanted: string[], reader: PageReader): HTMLOptionElement[] {
  if (!matches(list, 'select')) throw new Error('That element is not a <select>. Use page_click.')
  if (!list.multiple && wanted.length !== 1) throw new Error('That field takes one option.')
  const options = [...list.options].filter(
    (option) => !(matches(option, ':disabled,[hidden]') || reader.isExcluded(option)),
  )
  return wanted.map((text) => {
    const option =
      options.find(({ label }) => label === text) ??
      options.find(({ label }) => plain(label) === plain(text)) ??
      options.find(({ value }) => value === text)
    if (option) return option
    const listed = labelsOf(options.slice(0, MOST_OPTIONS_LISTED), reader)
    throw new Error(`That field has no such option. The first are: ${listed}`)
  })
}

function labelsOf(options: HTMLOptionElement[], reader: PageReader): string {
  return reader.mask(options.map(({ label }) => JSON.stringify(label)).join(', ')) || 'nothing'
}
