// Finds the nodes of an outline. It computes no names: they are slow, and most nodes of a large page are cut.
import { contentOf, type Privacy } from './privacy.js'
import { isOnlyWrapper, KINDS, kindOf, roleOf, statesOf } from './roles.js'
import { documentIn, isElement, matches } from './tree.js'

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
  /** The text of its labels, which gets no line, since its name has it. */
  label: string
  /** A node that is dropped leaves its children to its parent. */
  isDropped: boolean
}

/** What an element's children inherit. */
interface Context {
  readonly parent: OutlineNode | undefined
  readonly isVisible: boolean
  readonly hasPointer: boolean
  /** The field whose label this is in. */
  readonly labelled: Element | undefined
}

const VISIBLE = { visibilityProperty: true }
const CELL = /^(cell|gridcell|columnheader|rowheader)$/
/** What is worth a line with nothing in it. */
const NAMED = 'iframe,progress,img[alt],h1,h2,h3,h4,h5,h6,[aria-label],[aria-labelledby],svg:has(>title)'
/** A longer one is cut as a name, so it is given as text too. */
const SHORT_LABEL = 150
/** What has more lines than this in it only listens for its descendants, as React's root does. */
const MOST_IN_CLICKABLE = 20

export function walk(root: Element, privacy: Privacy): OutlineNode[] {
  const walker = new Walker(privacy)
  walker.visit(root, { parent: undefined, isVisible: true, hasPointer: false, labelled: undefined })
  for (const node of walker.nodes) node.label = walker.labels.get(node.source) ?? ''
  return walker.nodes.filter((node) => !node.isDropped)
}

/** The checkbox or radio that a label is drawn in place of. */
export function controlBehind(element: Element, privacy: Privacy): HTMLElement | undefined {
  const control = element.localName === 'label' ? (element as HTMLLabelElement).control : null
  if (!control || !matches(control, '[type=checkbox],[type=radio]') || isShown(control)) return undefined
  return privacy.isPrivate(control) ? undefined : control
}

function isShown(element: Element): boolean {
  return element.checkVisibility(VISIBLE) && element.getAttribute('aria-hidden') !== 'true'
}

class Walker {
  readonly nodes: OutlineNode[] = []
  readonly labels = new Map<Node, string>()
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
    else if (node.nodeType === Node.TEXT_NODE && context.isVisible) this.#addText(node as Text, context)
  }

  #visitElement(element: Element, outer: Context): void {
    const hasAttributes = element.hasAttributes()
    if (hasAttributes && matches(element, '[aria-hidden=true],[inert]')) return
    const style = getComputedStyle(element)
    const { display } = style
    const isDrawn = element.checkVisibility(VISIBLE)
    // What is invisible, or has no box, may still have children that are drawn.
    if (!(isDrawn || display === 'contents' || element.checkVisibility()) || this.#privacy.isLeftOut(element)) return

    const isVisible = isDrawn || style.visibility === 'visible'
    const hasPointer = style.cursor === 'pointer'
    const control = controlBehind(element, this.#privacy)
    const role = roleOf(control ?? element)
    const isBlock = display !== 'inline' && display !== 'contents'
    // An empty cell keeps its place, so that the next stays in its column.
    if (CELL.test(role) && element.previousElementSibling) this.#gap = `${this.#gap.trimEnd()} | `
    else if (isBlock || element.localName === 'br') this.#gap ||= ' '

    const looksClickable =
      (hasPointer && !outer.hasPointer) ||
      (element as HTMLElement).onclick ||
      (hasAttributes && matches(element, '[tabindex="0"]') && kindOf(role) !== KINDS.group)
    const node = isVisible ? this.#addElement(element, control, role, Boolean(looksClickable), outer.parent) : undefined
    const start = this.nodes.length
    const labelled = node ? undefined : (outer.labelled ?? this.#fieldNamedBy(element))
    const context = { parent: node ?? outer.parent, isVisible, hasPointer, labelled }
    const isFolded = isBlock && hasAttributes && style.contentVisibility === 'hidden'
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
    const isClickable =
      looksClickable &&
      !isControl &&
      parent?.role !== 'treeitem' &&
      element.localName !== 'body' &&
      !this.#fieldNamedBy(element)
    if (kind === undefined && !isClickable) return undefined

    const mayHaveStates = isControl || role === 'heading' || element.hasAttributes()
    const states = mayHaveStates ? statesOf(control ?? element, role) : ''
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
      if (node.kind === KINDS.field || matches(element, '[type=file],[type=submit],[type=button]'))
        node.text = contentOf(element)
    } else {
      const value = matches(element, 'progress[value],meter') ? String((element as HTMLMeterElement).value) : ''
      node.text = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? value
    }
    return isNative || node.text !== ''
  }

  /** The field of a label, if its line will have all the label's text as its name. */
  #fieldNamedBy(element: Element): Element | undefined {
    const field = element.localName === 'label' ? (element as HTMLLabelElement).control : null
    if (!field || matches(field, '[aria-label],[aria-labelledby]') || this.#privacy.isLeftOut(field)) return undefined
    return isShown(field) && element.textContent.length <= SHORT_LABEL ? field : undefined
  }

  #addText(source: Text, { parent, labelled }: Context): void {
    const { data } = source
    if (labelled) {
      this.labels.set(labelled, (this.labels.get(labelled) ?? '') + data)
      return
    }
    if (!/\S/.test(data)) {
      this.#gap ||= data && ' '
      return
    }
    const node = parent?.takesText
      ? parent
      : (this.#open ?? this.#add({ source, parent, role: 'text', kind: KINDS.text }))
    node.text += node.text || node.role === 'row' ? this.#gap + data : data
    this.#gap = ''
  }

  #add(fields: Pick<OutlineNode, 'source' | 'parent' | 'role' | 'kind'> & Partial<OutlineNode>): OutlineNode {
    const { source, parent, role, kind, isActionable = false, takesText = false, states = '' } = fields
    this.#open = { source, parent, role, kind, isActionable, takesText, states, text: '', label: '', isDropped: false }
    this.#gap = ''
    this.nodes.push(this.#open)
    return this.#open
  }

  /** Drops a node that would say nothing. Its descendants are from `start` on. */
  #close(node: OutlineNode, start: number): void {
    this.#open = undefined
    if (node.text) return
    const isEmpty = this.nodes.length === start
    if (node.role === 'generic') {
      const inner = this.nodes.slice(start, start + MOST_IN_CLICKABLE + 1).filter((one) => !one.isDropped)
      const wrapsOneControl = inner.length === 1 && inner[0]?.isActionable === true
      node.isDropped = wrapsOneControl || inner.length > MOST_IN_CLICKABLE || inner.some(({ role }) => role === 'main')
    } else if (isEmpty && !node.isActionable && !matches(node.source as Element, NAMED)) {
      this.nodes.pop()
      // Text goes on after an icon.
      const last = this.nodes.at(-1)
      if (last === node.parent || (last?.role === 'text' && last.parent === node.parent)) this.#open = last
    }
  }
}
