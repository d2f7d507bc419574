// The page as it is drawn: through open shadow roots, slots and same-origin frames. A frame has its own
// classes, so nothing here or beside it uses `instanceof`.

export function isElement(node: Node): node is Element {
  return node.nodeType === Node.ELEMENT_NODE
}

/** A form's own method is hidden by a field that is named `matches`. */
export function matches(element: Element, selector: string): boolean {
  return Element.prototype.matches.call(element, selector)
}

export function parentOf(node: Node): Element | null | undefined {
  const parent = (node as Element).assignedSlot ?? node.parentNode
  if (!parent || isElement(parent)) return parent
  return (parent as Document).defaultView?.frameElement ?? (parent as ShadowRoot).host
}

/** The first that passes `test`, of a node and all that it is drawn in. */
export function nearest(node: Node, test: (node: Node) => boolean): Node | undefined {
  for (let at: Node | null | undefined = node; at; at = parentOf(at)) if (test(at)) return at
  return undefined
}

export function isWithin(node: Node, test: (node: Node) => boolean): boolean {
  return !!nearest(node, test)
}

export function closest(node: Node, selector: string): Element | undefined {
  return nearest(node, (at) => isElement(at) && matches(at, selector)) as Element | undefined
}

/** Nothing for a frame of another origin, or for any other element. */
export function documentIn(element: Element): Document | null | undefined {
  return element.localName === 'iframe' ? (element as HTMLIFrameElement).contentDocument : undefined
}

/** `tree`, and every shadow root and frame's document under it. */
export function treesOf(tree: ParentNode): ParentNode[] {
  const trees = [tree]
  for (const outer of trees) {
    const elements = outer.querySelectorAll('*')
    for (let index = 0; index < elements.length; index++) {
      const element = elements[index] as Element
      const inner = element.shadowRoot ?? documentIn(element)
      if (inner) trees.push(inner)
    }
  }
  return trees
}

/** The elements that `aria-labelledby` names. */
export function labelledBy(element: Element): Element[] {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? []
  // What has left the page has an element for its root.
  return ids.flatMap((id) => (element.getRootNode() as Partial<Document>).getElementById?.(id) ?? [])
}
