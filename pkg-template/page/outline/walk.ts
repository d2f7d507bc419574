// Finds the nodes of an outline. It computes no names: they are slow, and most nodes of a large page are cut.
import { contentOf, type Privacy } from './privacy.js'
import { isOnlyWrapper, KINDS, kindOf, roleOf, statesOf } from './roles.js'
import { documentIn, isElement } from './tree.js'

export interface OutlineNode {
  readonly source: Node
  readonly parent: OutlineNode | undefined
  readonly role: string
  readonly kind: number
  /** Whether it gets a ref. */
  readonly isActionable: boolean
  /** Whether all the text under it is its own, as a button's is. */
  readonly takesText: boolean
  states: string
  /** The text that it starts with, or a field's value. */
  text: string
  /** A node that is dropped leaves its children to its parent. */
  isDropped: boolean
}

/** What an element's children inherit. */
interface Context {
  readonly parent: OutlineNode | undefined
  readonly isVisible: boolean
  readonly hasPointer: boolean
  /** In a label, whose text is given as its field's name. */
  readonly isMuted: boolean
}

const CELL = /^(cell|gridcell|columnheader|rowheader)$/
/** What is worth a line with nothing in it. */
const NAMED = 'iframe,progress,img[alt],h1,h2,h3,h4,h5,h6,[aria-label],[aria-labelledby],svg:has(>title)'
/** A longer one is cut as a name, so it is given as text too. */
const SHORT_LABEL = 150

export function walk(root: Element, privacy: Privacy): OutlineNode[] {
  const walker = new Walker(privacy)
  walker.visit(root, { parent: undefined, isVisible: true, hasPointer: false, isMuted: false })
  return walker.nodes.filter((node) => !node.isDropped)
}

/** The checkbox or radio that a label is drawn in place of. */
export function controlBehind(element: Element, privacy: Privacy): HTMLElement | undefined {
  const control = element.localName === 'label' ? (element as HTMLLabelElement).control : null
  if (!control?.matches('[type=checkbox],[type=radio]') || isShown(control)) return undefined
  return privacy.isPrivate(control) ? undefined : control
}

function isShown(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true }) && element.getAttribute('aria-hidden') !== 'true'
}

class Walker {
  readonly nodes: OutlineNode[] = []
  readonly #privacy: Privacy
  /** The node that further text joins. */
  #open: OutlineNode | undefined
  /** What comes between that text and the next. */
  #gap = ''

  constructor(privacy: Privacy) {
    this.#privacy = privacy
  }

  visit(node: Node, context: Context): void {
    if (isElement(node)) this.#visitElement(node, context)
    else if (node.nodeType === Node.TEXT_NODE && context.isVisible && !context.isMuted)
      this.#addText(node as Text, context)
  }

  #visitElement(element: Element, outer: Context): void {
    const hasAttributes = element.hasAttributes()
    if (hasAttributes && element.matches('[aria-hidden=true],[inert]')) return
    const style = getComputedStyle(element)
    const { display } = style
    if ((display !== 'contents' && !element.checkVisibility()) || this.#privacy.isLeftOut(element)) return

    const isVisible = style.visibility === 'visible'
    const hasPointer = style.cursor === 'pointer'
    const control = controlBehind(element, this.#privacy)
    const role = roleOf(control ?? element)
    const isBlock = display !== 'inline' && display !== 'contents'
    if (CELL.test(role)) this.#gap = ' | '
    else if (isBlock || element.localName === 'br') this.#gap ||= ' '

    const looksClickable =
      (hasPointer && !outer.hasPointer) ||
      (element as HTMLElement).onclick ||
      (hasAttributes && element.matches('[tabindex="0"]'))
    const node = isVisible ? this.#addElement(element, control, role, Boolean(looksClickable), outer.parent) : undefined
    const start = this.nodes.length
    const isMuted = !node && (outer.isMuted || this.#namesControl(element))
    const context = { parent: node ?? outer.parent, isVisible, hasPointer, isMuted }
    const isFolded = isBlock && style.contentVisibility === 'hidden'
    if (!this.#readField(element, node) && !isFolded) this.#visitChildren(element, context)

    if (node) this.#close(node, start)
    if (isBlock) this.#gap ||= ' '
  }

  #visitChildren(element: Element, context: Context): void {
    const { localName } = element
    const assigned = localName === 'slot' ? (element as HTMLSlotElement).assignedNodes?.() : undefined
    if (assigned?.length) {
      for (const node of assigned) this.visit(node, context)
    } else if (localName === 'iframe') {
      const body = documentIn(element)?.body
      if (body) this.visit(body, context)
    } else if (localName === 'details' && !element.hasAttribute('open')) {
      const summary = element.querySelector(':scope>summary')
      if (summary) this.visit(summary, context)
    } else if (!/^(canvas|video|audio|object|noscript|progress|meter)$/.test(localName)) {
      for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling)
        this.visit(node, context)
    }
  }

  #addElement(
    element: Element,
    control: Element | undefined,
    role: string,
    looksClickable: boolean,
    parent: OutlineNode | undefined,
  ): OutlineNode | undefined {
    const kind = isOnlyWrapper(element, role) ? undefined : kindOf(role)
    const isControl = kind !== undefined && kind >= KINDS.link
    // A button's picture or paragraph is in its name.
    if (!isControl && parent?.takesText) return undefined
    const isClickable = !isControl && looksClickable && element.localName !== 'body' && !this.#namesControl(element)
    if (kind === undefined && !isClickable) return undefined

    const states = statesOf(control ?? element, role)
    const isUnreadable = role === 'iframe' && !documentIn(element)
    return this.#add({
      source: element,
      parent,
      role: kind === undefined ? 'generic' : role,
      kind: kind ?? KINDS.control,
      isActionable: isControl || isClickable,
      takesText: role === 'heading' || (isControl && kind !== KINDS.field && role !== 'treeitem'),
      states: states + (isClickable ? ' [clickable]' : '') + (isUnreadable ? ' [unreadable]' : ''),
    })
  }

  /** Gives a field its value, and says whether that is all that there is to read in it. */
  #readField(element: Element, node: OutlineNode | undefined): boolean {
    const { localName } = element
    const isNative = localName === 'input' || localName === 'select' || localName === 'textarea'
    if (node?.kind !== KINDS.field && node?.role !== 'progressbar' && node?.role !== 'meter' && !isNative) return false
    if (!node) return true
    if (this.#privacy.isSecret(element)) {
      node.states += contentOf(element) ? ' [secret] [filled]' : ' [secret]'
      return true
    }
    if (localName === 'select') {
      for (const option of (element as HTMLSelectElement).options) {
        if (option.hidden || this.#privacy.isPrivate(option)) continue
        const states = statesOf(option, 'option')
        this.#add({ source: option, parent: node, role: 'option', kind: KINDS.item, states }).text = option.label
        if (option.selected) node.text += (node.text && ', ') + option.label
      }
    } else if (isNative) {
      if (node.kind === KINDS.field || element.matches('[type=file]')) node.text = contentOf(element)
    } else {
      const value = element.matches('progress[value],meter') ? String((element as HTMLMeterElement).value) : ''
      node.text = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? value
    }
    return isNative || node.text !== ''
  }

  #namesControl(element: Element): boolean {
    const control = element.localName === 'label' && (element as HTMLLabelElement).control
    if (!control || control.matches('[aria-label],[aria-labelledby]') || this.#privacy.isLeftOut(control)) return false
    return isShown(control) && element.textContent.length <= SHORT_LABEL
  }

  #addText(source: Text, { parent }: Context): void {
    const { data } = source
    if (!/\S/.test(data)) {
      this.#gap ||= data && ' '
      return
    }
    const node = parent?.takesText
      ? parent
      : (this.#open ?? this.#add({ source, parent, role: 'text', kind: KINDS.text }))
    node.text += node.text ? this.#gap + data : data
    this.#gap = ''
  }

  #add(fields: Pick<OutlineNode, 'source' | 'parent' | 'role' | 'kind'> & Partial<OutlineNode>): OutlineNode {
    const { source, parent, role, kind, isActionable = false, takesText = false, states = '' } = fields
    this.#open = { source, parent, role, kind, isActionable, takesText, states, text: '', isDropped: false }
    this.nodes.push(this.#open)
    return this.#open
  }

  /** Drops a node that would say nothing. Its descendants are from `start` on. */
  #close(node: OutlineNode, start: number): void {
    this.#open = undefined
    if (node.text) return
    const isEmpty = this.nodes.length === start
    if (node.role === 'generic') {
      // A component's wrapper, around its one control.
      const inner = this.nodes.slice(start, start + 20).filter((one) => !one.isDropped)
      node.isDropped = inner.length === 1 && inner[0]?.isActionable === true
    } else if (isEmpty && !node.isActionable && !(node.source as Element).matches(NAMED)) {
      this.nodes.pop()
      // Text goes on after an icon.
      const last = this.nodes.at(-1)
      if (last === node.parent || (last?.role === 'text' && last.parent === node.parent)) this.#open = last
    }
  }
}
