import type { PageLine, PageNodes } from '../../wasm/belay.js'
import { nameOf } from './names.js'
import type { Privacy } from './privacy.js'
import { refOf } from './refs.js'
import { KINDS } from './roles.js'
import { isElement } from './tree.js'
import { controlBehind, type OutlineNode } from './walk.js'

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
      .map(({ source, role, states, text }) => {
        if (!ids.has(source)) ids.set(source, ++lastId)
        const label = isElement(source) ? (source.ariaLabel ?? source.getAttribute('alt') ?? '') : ''
        return `${ids.get(source)} ${role}${states} ${label} ${text}`.replaceAll('\n', ' ')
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

  /** With the labels of fields, which the walk leaves to their names. */
  text(): string {
    const labelOf = (source: Node) =>
      (source as HTMLInputElement).labels ? nameOf(source as Element, this.#privacy) : ''
    return this.#nodes
      .map(({ source, role, text }) => (role === 'button' && text ? text : `${labelOf(source)} ${text}`))
      .join(' ')
  }

  line(index: number): PageLine {
    const { source, role, kind, states, text, isActionable } = this.#nodes[index] as OutlineNode
    // A row is named by its content, which its text gives already.
    const isNamed = isElement(source) && (role !== 'row' || source.hasAttribute('aria-label'))
    const name = isNamed && !controlBehind(source, this.#privacy) ? nameOf(source, this.#privacy) : ''
    const ref = isActionable && !this.#isPast ? ` [ref=${refOf(source)}]` : ''
    return { role, name: name || (role === 'option' && kind === KINDS.item ? text : ''), states: states + ref, text }
  }

  reference(index: number): string {
    return this.#isPast ? '' : refOf((this.#nodes[index] as OutlineNode).source)
  }
}
