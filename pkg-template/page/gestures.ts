// What a person's hands would do. The browser gives a script's key events no effect, so the few that matter are done here.

import { defaultButton } from './destination.js'
import { closest, matches } from './outline/tree.js'
import { middleOf } from './reach.js'

export const KEYS = 'Enter Space Escape ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown'.split(' ')

/** The old `keyCode` of each of `KEYS`, which many widgets still go by. */
const KEY_CODES = [13, 32, 27, 38, 40, 37, 39, 36, 35, 33, 34]

export const BUTTONS = 'button,summary,[type=submit],[type=button],[type=reset],[type=image]'
export const TOGGLES = '[type=checkbox],[type=radio]'

const BUBBLING = { bubbles: true, cancelable: true, composed: true }

export function click(element: HTMLElement): void {
  const { x: clientX, y: clientY } = middleOf(element)
  const send = (type: string, buttons = 0) =>
    element.dispatchEvent(
      new PointerEvent(type, {
        ...BUBBLING,
        clientX,
        clientY,
        buttons,
        detail: 1,
        pointerType: 'mouse',
        isPrimary: true,
      }),
    )
  send('pointerdown', 1)
  if (send('mousedown', 1)) element.focus()
  send('pointerup')
  send('mouseup')
  send('click')
}

export function fill(field: HTMLElement, value: string): void {
  field.focus()
  if (field.isContentEditable) {
    // Editors keep a model of their own, and follow only the browser's own edits.
    field.ownerDocument.getSelection()?.selectAllChildren(field)
    field.ownerDocument.execCommand('insertText', false, value)
    return
  }
  // React watches the element's own `value`, and takes what is set through that for its own doing.
  Reflect.set(Object.getPrototypeOf(field), 'value', value, field)
  announceChange(field)
}

export function select(list: HTMLSelectElement, chosen: HTMLOptionElement[]): void {
  list.focus()
  list.selectedIndex = -1
  for (const option of chosen) option.selected = true
  announceChange(list)
}

export function press(element: HTMLElement, code: string): void {
  const keyCode = KEY_CODES[KEYS.indexOf(code)] as number
  const send = (type: string) =>
    element.dispatchEvent(new KeyboardEvent(type, { ...BUBBLING, key: code === 'Space' ? ' ' : code, code, keyCode }))
  element.focus()
  if (send('keydown') && (code !== 'Enter' || send('keypress'))) {
    const target = activatedBy(element, code)
    if (target?.localName === 'form') (target as HTMLFormElement).requestSubmit()
    else target?.click()
    const dialog = closest(element, 'dialog:modal') as HTMLDialogElement | undefined
    if (code === 'Escape' && dialog?.dispatchEvent(new Event('cancel', { cancelable: true }))) dialog.close()
  }
  send('keyup')
}

/** What the key clicks, or the form that it submits for want of a button. */
export function activatedBy(element: HTMLElement, code: string): HTMLElement | undefined {
  if (code === 'Space') return matches(element, `${BUTTONS},${TOGGLES}`) ? element : undefined
  if (code !== 'Enter') return undefined
  if (matches(element, `${BUTTONS},a`)) return element
  const form = matches(element, 'input') && (element as HTMLInputElement).form
  return form ? (defaultButton(form) ?? form) : undefined
}

function announceChange(field: Element): void {
  field.dispatchEvent(new InputEvent('input', { ...BUBBLING, inputType: 'insertText' }))
  field.dispatchEvent(new Event('change', BUBBLING))
}
