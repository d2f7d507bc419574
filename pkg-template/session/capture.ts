// An agent's state at one moment, as a tree that never changes. What has not changed since an earlier capture is the
// same object in both, so neither taking one nor comparing two reads any text.
import { copyJson, type JSONValue } from '../content/json.js'
import { encodedPiece } from '../content/media-pieces.js'
import type { Message } from '../content/message.js'
import { jsonForm } from '../content/written-history.js'
import type { LocalAgent } from '../contract/agent.js'
import type { RunCheckpoint, ScopeState } from '../state/checkpoint.js'
import { scopeOf } from '../state/scope.js'

/** A message, a block or an interrupt, as far as can be told without reading it. */
interface Item {
  content?: unknown[]
  metadata?: unknown
  input?: unknown
  response?: unknown
}

/** Stands for an item until one of its parts is replaced. It is turned into JSON only if it has to be written. */
export class Leaf {
  readonly #item: Item
  readonly #content: unknown[] | undefined
  readonly #part: unknown

  constructor(item: Item) {
    this.#item = item
    this.#content = item.content?.slice()
    this.#part = partOf(item)
  }

  standsFor(item: Item): boolean {
    if (item !== this.#item || partOf(item) !== this.#part) return false
    const [now, then] = [item.content, this.#content]
    return !now || (now.length === then?.length && now.every((block, index) => block === then[index]))
  }

  toJSON(): unknown {
    return storedForm(this.#item)
  }
}

const leaves = /* @__PURE__ */ new WeakMap<object, Leaf>()
const lists = /* @__PURE__ */ new WeakMap<object, Leaf[]>()
const copies = /* @__PURE__ */ new WeakMap<object, JSONValue>()

export function captureAgent(agent: LocalAgent): ScopeState {
  const { messages, systemPrompt = null } = agent
  const { checkpoint, steering } = scopeOf(agent)
  return {
    messages: captureList(messages),
    state: agent.appState.shared,
    systemPrompt: Array.isArray(systemPrompt) ? captureList(systemPrompt) : systemPrompt,
    modelState: agent.modelState.shared,
    progress: captureCheckpoint(checkpoint),
    steering: captureList(steering.waiting),
  }
}

export function captureCheckpoint({ isCut, turn, interrupts, children, contexts }: RunCheckpoint): object {
  return {
    cut: isCut,
    turn: turn && { message: captureReply(turn.message), calls: [...turn.calls] },
    interrupts: captureList([...interrupts.values()]),
    children: Object.fromEntries(children),
    contexts: Object.fromEntries(contexts),
  }
}

export function captureList(items: readonly object[]): Leaf[] {
  const last = lists.get(items) ?? []
  if (last.length === items.length && last.every((leaf, index) => leaf.standsFor(items[index] as Item))) return last
  const list = items.map((item, index) => (last[index]?.standsFor(item) ? last[index] : leafFor(item)))
  lists.set(items, list)
  return list
}

/** What `toJSON` gives, but no medium is encoded twice. */
export function storedForm(item: object): unknown {
  return jsonForm(item, (bytes) => {
    let text = ''
    for (let nth = 0; ; nth++) {
      const piece = encodedPiece(bytes, nth, false)
      if (!piece) return text
      text += piece
    }
  })
}

/** Block by block, so that a change to one call does not store the others again. */
function captureReply({ role, content, trackingId, metadata }: Message): object {
  if (metadata && !copies.has(metadata)) copies.set(metadata, copyJson(metadata))
  return { role, content: captureList(content), trackingId, metadata: metadata && copies.get(metadata) }
}

function leafFor(item: Item): Leaf {
  const known = leaves.get(item)
  const leaf = known?.standsFor(item) ? known : new Leaf(item)
  leaves.set(item, leaf)
  return leaf
}

/** Besides its content, the one part that is replaced. An interrupt has an `input` too, and its answer may be null. */
function partOf({ metadata, input, response }: Item): unknown {
  return response === undefined ? (metadata ?? input) : response
}
