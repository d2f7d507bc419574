// Where the browser itself would take a click or a key press.
import { closest } from './outline/tree.js'

type Submitter = HTMLButtonElement | HTMLInputElement

export interface Destination {
  url: URL
  /** Present if it is submitted. */
  form?: HTMLFormElement
}

/** The button or field that takes a click on `target`, which may be its label. */
export function controlOf(target: Node): Element | undefined {
  const clicked = closest(target, 'button,input,label')
  return (clicked as HTMLLabelElement | undefined)?.control ?? clicked
}

export function destinationOfClick(target: Node): Destination | undefined {
  const control = controlOf(target) as Submitter | undefined
  if (control?.form && isSubmitter(control)) return destinationOfForm(control.form, control)
  // Any other button passes its click on to a link around it.
  const link = closest(target, 'a[*|href],area[href]')
  return link && { url: new URL(link.getAttribute('href') ?? link.getAttribute('xlink:href') ?? '', link.baseURI) }
}

/** It reads attributes, since a field that is named "action" hides the form's property. */
export function destinationOfForm(form: HTMLFormElement, submitter?: Element | null): Destination {
  const action = submitter?.getAttribute('formaction') ?? form.getAttribute('action')
  return { url: new URL(action || form.ownerDocument.URL, form.baseURI), form }
}

/** The button that Enter in one of the form's fields clicks. */
export function defaultButton(form: HTMLFormElement): Submitter | undefined {
  const controls = (form.getRootNode() as ParentNode).querySelectorAll<Submitter>('button,input')
  return [...controls].find((control) => control.form === form && isSubmitter(control))
}

function isSubmitter({ type }: Submitter): boolean {
  return type === 'submit' || type === 'image'
}
