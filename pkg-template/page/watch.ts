import { type Departure, noteDeparture, placeOf } from './departure.js'
import { type Destination, destinationOfClick, destinationOfForm } from './destination.js'
import { leavesPage, type Origins } from './origins.js'
import type { PageReader } from './outline/reader.js'
import type { PageAction } from './types.js'
import { nameFor } from './words.js'

/** Follows what one action sets off. It keeps that within the allowed origins, and leaves word if the page ends. */
export class ActionWatch {
  /** What went wrong, for the model. */
  readonly problems = new Set<string>()
  /** Another page has begun to load. */
  isLeaving = false
  /** The page ended, and has come back from the back/forward cache. */
  hasLeft = false
  /** What took the focus last, such as a list that has opened. */
  focused: Element | undefined
  readonly #origins: Origins
  readonly #departure: Omit<Departure, 'from'>
  readonly #stopped = new AbortController()

  constructor(id: string, { element, url: to, submits }: PageAction, origins: Origins, reader: PageReader) {
    this.#origins = origins
    this.#departure = { id, starts: 0, to: to && leavesPage(to) ? placeOf(to) : undefined }
    const views = new Set([window, element?.ownerDocument.defaultView ?? window])
    for (const view of views) {
      this.#guardScripts(view, element)
      this.#followLoading(view)
      this.#on(view, 'focusin', (event) => {
        this.focused = event.composedPath()[0] as Element
      })
    }
    // A form's events do not leave its shadow root.
    const tree = element?.getRootNode() as ParentNode | undefined
    for (const target of new Set([...views, tree])) this.#guardLinksAndForms(target)
    if (submits) this.#followValidation(tree as ParentNode, reader)
    this.#on(window, 'pagehide', () => {
      if (!this.hasLeft) noteDeparture({ ...this.#departure, from: placeOf(location.href) })
      this.hasLeft = true
    })
  }

  stop(): void {
    this.#stopped.abort()
  }

  #guardLinksAndForms(target: EventTarget | undefined): void {
    const guard = (event: Event, to: Destination | undefined) => this.#allows(to?.url) || event.preventDefault()
    const onClick = (event: Event) => {
      const to = destinationOfClick(event.composedPath()[0] as Node)
      if (!event.isTrusted) guard(event, to)
      // One more, so that the page which the user goes to is not taken for the action's.
      else if (to && !to.form) this.#departure.starts++
    }
    const onSubmit = (event: SubmitEvent) =>
      guard(event, destinationOfForm(event.target as HTMLFormElement, event.submitter))
    // Before the page's handlers and after them, since one may stop the event and another may change its address.
    for (const capture of [true, false]) {
      this.#on(target, 'click', onClick, capture)
      this.#on(target, 'submit', onSubmit, capture)
    }
  }

  /** A script may empty a form that it has sent, and check it again. To call that a refusal would get it sent twice. */
  #followValidation(tree: ParentNode, reader: PageReader): void {
    const invalid = new Set<unknown>(tree.querySelectorAll(':invalid'))
    this.#on(tree, 'submit', () => invalid.clear(), true)
    this.#on(
      tree,
      'invalid',
      ({ target }) => invalid.has(target) && this.#noteInvalid(target as HTMLInputElement, reader),
      true,
    )
  }

  /** The browser's message may quote the value. */
  #noteInvalid(field: HTMLInputElement, reader: PageReader): void {
    const isPrivate = !reader.mayUse(field) || reader.isSecret(field)
    const why = isPrivate ? 'Ask the user to fill it in.' : reader.mask(field.validationMessage)
    this.problems.add(`The form does not accept ${nameFor(field, reader)}: ${why}`)
  }

  #guardScripts(view: Window, element: Element | undefined): void {
    this.#on<NavigateEvent>(view.navigation, 'navigate', (event) => {
      const { url, sameDocument } = event.destination
      if (sameDocument || event.userInitiated || event.downloadRequest !== null) return
      if (!this.#allows(new URL(url))) return event.preventDefault()
      if (view !== window || event.navigationType === 'reload') return
      this.#departure.to ??= placeOf(url)
      this.isLeaving = true
    })
    const { open } = view
    view.open = (url = '', ...rest) =>
      !url || this.#allows(new URL(url, view.document.baseURI)) ? open.call(view, url, ...rest) : null
    this.#stopped.signal.addEventListener('abort', () => {
      // A frame that has gone to another origin cannot be touched.
      if (view === window || element?.ownerDocument.defaultView) view.open = open
    })
  }

  #followLoading(view: Window): void {
    this.#on(view, 'beforeunload', () => {
      if (view === window) this.#departure.starts++
      this.isLeaving = true
    })
    const end = () => {
      this.isLeaving &&= this.#departure.starts > 0
    }
    // A router has taken the navigation over, it was stopped, or it was only a frame's.
    this.#on(view.navigation, 'navigatesuccess', end)
    this.#on(view.navigation, 'navigateerror', end)
    this.#on(view.frameElement, 'load', end)
  }

  #allows(url: URL | undefined): boolean {
    const objection = url && this.#origins.objection(url)
    if (objection) this.problems.add(`Done, but a navigation was stopped. ${objection}`)
    return !objection
  }

  #on<E extends Event>(
    target: EventTarget | null | undefined,
    type: string,
    listener: (event: E) => unknown,
    capture = false,
  ): void {
    target?.addEventListener(type, listener as EventListener, { capture, signal: this.#stopped.signal })
  }
}
