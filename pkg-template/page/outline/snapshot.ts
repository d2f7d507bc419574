import type { PageLine, PageNodes } from '../../wasm/belay.js'
import { lastNameOf, nameOf } from './names.js'
import type { Privacy } from './privacy.js'
import { refOf } from './refs.js'
import { KINDS } from './roles.js'
import { isElement } from './tree.js'
import type { OutlineNode } from './walk.js'

const ids = new WeakMap<Node, number>()
let lastId = 0

/** The page at one moment, in the form that Rust asks for lines of. Its text is not masked, so it is private. */
export class Snapshot implements PageNodes {
  readonly #nodes: OutlineNode[]
  readonly #privacy: Privacy
  #facts: string | undefined
  #isPast = false

  constructor(nodes: OutlineNode[], privacy: Privacy) {
    this.#nodes = nodes
    this.#privacy = privacy
  }

  /** See `Page::shape` in `src/page/outline.rs`. */
  shape(): Uint32Array {
    const places = new Map<OutlineNode | undefined, number>()
    const shape = new Uint32Array(this.#nodes.length)
    this.#nodes.forEach((node, index) => {
      let { parent } = node
      while (parent?.isDropped) parent = parent.parent
      shape[index] = (places.get(parent) ?? 0) * 8 + node.kind
      places.set(node, index + 1)
    })
    return shape
  }

  /** See `Reading` in `src/page/changes.rs`. */
  facts(): string {
    this.#facts ??= this.#nodes
      .map(({ source, role, states, text, label }) => {
        if (!ids.has(source)) ids.set(source, ++lastId)
        const name = isElement(source) ? (source.ariaLabel ?? source.getAttribute('alt') ?? '') : ''
        return `${ids.get(source)} ${role}${states} ${name} ${label} ${text}`.replaceAll('\n', ' ')
      })
      .join('\n')
    return this.#facts
  }

  /** Fixes its facts, for comparing with a later one. Its lines then have no refs. */
  keep(): this {
    this.facts()
    this.#isPast = true
    return this
  }

  indexOf(source: Node): number {
    return this.#nodes.findIndex((node) => node.source === source)
  }

  text(): string {
    return this.#nodes.map(({ label, text }) => `${label} ${text}`).join(' ')
  }

  line(index: number): PageLine {
    const node = this.#nodes[index] as OutlineNode
    const ref = node.isActionable && !this.#isPast ? ` [ref=${refOf(node.source)}]` : ''
    return { role: node.role, name: this.#nameOf(node), states: node.states + ref, text: node.text }
  }

  reference(index: number): string {
    return this.#isPast ? '' : refOf((this.#nodes[index] as OutlineNode).source)
  }

  #nameOf({ source, role, kind, text, label }: OutlineNode): string {
    if (role === 'option' && kind === KINDS.item) return text
    // A row is named by its content, which its text gives already. So is a label that stands for its checkbox.
    if (!isElement(source) || (role === 'row' && !source.ariaLabel) || source.localName === 'label') return ''
    return this.#isPast ? label || lastNameOf(source) : nameOf(source, this.#privacy)
  }
}
