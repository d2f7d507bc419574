// A ref is `e`, six digits drawn for this load of the page, and a count. So one from an earlier load names nothing here.

const refs = new WeakMap<Node, string>()
const nodes = new Map<string, WeakRef<Node>>()
let prefix: string | undefined

export function refOf(node: Node): string {
  let ref = refs.get(node)
  if (!ref) {
    prefix ??= `e${100_000 + ((crypto.getRandomValues(new Uint32Array(1))[0] as number) % 900_000)}`
    ref = prefix + (nodes.size + 1)
    refs.set(node, ref)
    nodes.set(ref, new WeakRef(node))
  }
  return ref
}

/** Also takes a ref as it stands in an outline, `[ref=e12]`. The errors repeat nothing that they were given. */
export function nodeOf(text: string): Node {
  const ref = /\be\d+\b/.exec(text.toLowerCase())?.[0]
  if (!ref) throw new Error('That is not a ref. Give one from the outline of the page: the X of a [ref=X].')
  const held = nodes.get(ref)
  if (!held) throw new Error('That ref is not from this page, which may have loaded since. Read the page again.')
  const node = held.deref()
  // A frame that has moved on leaves its nodes connected to a document without a window.
  if (!node?.isConnected || !node.ownerDocument?.defaultView) throw gone()
  return node
}

export function gone(): Error {
  return new Error('That ref is no longer on the page. Read the page again.')
}
