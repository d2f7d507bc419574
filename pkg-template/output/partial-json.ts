import type { JSONValue } from '../content/json.js'
import { rust } from '../runtime/wasm.js'
import { partialJsonPart } from '../wasm/parts/partial-json.js'

/** As `Scan::changes` describes them, in src/partial_json. */
type Change = [JSONValue] | string | 0 | 1

/** An array or object that has not ended. */
interface Open {
  node: object
  /** Where its latest value is, or will be. */
  key: string | number
  /** What it costs to copy, in items of an array. */
  cost: number
}

// What may be spent on copies, if the value is read as often as `push` advises. A small value is read at every piece.
const ALLOWED_PER_PIECE = 2048
const ALLOWED_PER_CHARACTER = 16
/** A large object is a hash table, which is far slower to copy than an array. */
const COST_OF_A_MEMBER = 64

/** The value of JSON text that is still arriving. What is malformed leaves it as it last was. */
export class PartialJson {
  readonly #root: Open = { node: [], key: 0, cost: 0 }
  readonly #open = [this.#root]
  readonly #skipsNulls: boolean | undefined
  #state: string | undefined
  #pending = ''
  /** The open string value so far, or nothing while a key is open. */
  #text: string | undefined

  /** With `skipsNulls`, a member whose value is null is left out. */
  constructor(skipsNulls?: boolean) {
    this.#skipsNulls = skipsNulls
  }

  /** Says whether enough has come to pay for reading `value`, which copies each array and object that is still open. */
  push(piece: string): boolean {
    this.#pending += piece
    const cost = this.#open.reduce((sum, open) => sum + open.cost, 0)
    return cost <= ALLOWED_PER_PIECE + ALLOWED_PER_CHARACTER * this.#pending.length
  }

  /** Never changed once it has been read. The next one shares with it all that is the same. */
  get value(): JSONValue | undefined {
    const text = this.#pending
    if (text) {
      const { changes, state, unread } = rust(partialJsonPart).scanJson(this.#state, text)
      this.#state = state
      this.#pending = text.slice(text.length - unread)
      this.#apply(JSON.parse(changes))
    }
    return (this.#root.node as JSONValue[])[0]
  }

  #apply(changes: Change[]): void {
    const path = this.#open
    let isCopied = false
    for (const change of changes) {
      const open = path.at(-1) as Open
      const isText = typeof change === 'string'
      if (change === 0) path.pop()
      else if (change === 1) [open.key, this.#text] = ['', undefined]
      else if (isText && this.#text === undefined) open.key += change
      else {
        const value = isText ? this.#text + change : change[0]
        const isList = Array.isArray(open.node)
        if (value === null && this.#skipsNulls && !isList) continue
        if (!isCopied) copy(path)
        isCopied = true
        if (!isText) {
          if (isList) open.key = (open.node as unknown[]).length
          open.cost += isList ? 1 : COST_OF_A_MEMBER
        }
        put(open, value)
        if (typeof value === 'string') this.#text = value
        else if (value && typeof value === 'object') path.push({ node: value, key: 0, cost: 0 })
      }
    }
  }
}

function copy(path: Open[]): void {
  let parent: Open | undefined
  for (const open of path) {
    open.node = Array.isArray(open.node) ? open.node.slice() : { ...open.node }
    if (parent) put(parent, open.node)
    parent = open
  }
}

/** To assign would let the key `__proto__` set the prototype. */
function put({ node, key }: Open, value: unknown): void {
  Object.defineProperty(node, key, { value, writable: true, enumerable: true, configurable: true })
}
