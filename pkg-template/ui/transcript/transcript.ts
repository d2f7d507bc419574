import { Message } from '../../content/message.js'
import type { Usage } from '../../content/usage.js'
import { type Change, type Entry, messagesOf, ROOT } from './changes.js'

/** An entry's place in the tree. `entry` and `children` are replaced and never changed. */
export interface Node {
  entry: Entry
  readonly parent: Node | undefined
  readonly depth: number
  children: readonly string[]
  /** The child that was shown last. */
  chosen?: string
}

/** The conversation as a person saw it: a tree of entries, one branch of which is shown. */
export class Transcript {
  /** The branch that is shown, from the root. */
  readonly path: Node[] = [{ entry: { id: ROOT } as Entry, parent: undefined, depth: 0, children: [] }]
  /** Parents come before their children. */
  readonly nodes = new Map([[ROOT, this.leaf]])
  /** By `trackingId`, oldest first. */
  readonly queued = new Map<string, Message>()
  /** By model id. */
  readonly spent = new Map<string, Usage>()
  /** Child agents' messages, by the key of the call and then by id, oldest first. */
  readonly steps = new Map<string, Map<string, Entry>>()
  isOpen = false
  readonly #holders = new Map<string, string>()

  get leaf(): Node {
    return this.path.at(-1) as Node
  }

  /** The last entry on the path that the model knows of, or else the root. */
  get lastTaken(): Node {
    let node = this.leaf
    while (node.parent && !node.entry.isTaken) node = node.parent
    return node
  }

  /** The entry that stands for one of the agent's messages, on any branch. */
  holderOf(trackingId: string): Node | undefined {
    return this.nodes.get(this.#holders.get(trackingId) as string)
  }

  isShown(node: Node): boolean {
    return this.path[node.depth] === node
  }

  /** Where the branch through an entry ends, going by the versions that were shown last. */
  endOf(start: Node): Node {
    for (let node = start; ; ) {
      const next = this.nodes.get(node.chosen as string) ?? this.nodes.get(node.children.at(-1) as string)
      if (next?.parent !== node) return node
      node = next
    }
  }

  apply(change: Change): void {
    if ('add' in change) this.#add(change.add)
    else if ('set' in change) this.#set(change.set)
    else if ('drop' in change) this.#drop(change.drop)
    else if ('step' in change) this.#step(change.step)
    else if ('leaf' in change) this.#show(this.#get(change.leaf))
    else if ('spent' in change) this.spent.set(change.model, change.spent)
    else if ('queue' in change) this.queued.set(change.queue.trackingId, change.queue)
    else if ('unqueue' in change) this.queued.delete(change.unqueue)
    else if ('open' in change) this.isOpen = change.open
    else throw new TypeError(`it has a change of an unknown kind, "${Object.keys(change)}"`)
  }

  /** The changes that build this transcript, with nothing that has since been replaced. */
  toChanges(): Change[] {
    return [
      ...[...this.nodes.values()].map(({ entry, parent }) => (parent ? { add: entry } : { set: entry })),
      ...[...this.steps.values()].flatMap((steps) => [...steps.values()].map((step) => ({ step }))),
      { leaf: this.leaf.entry.id },
      ...[...this.spent].map(([model, spent]) => ({ model, spent })),
      ...[...this.queued.values()].map((queue) => ({ queue })),
      { open: this.isOpen },
    ]
  }

  #get(id: string): Node {
    const node = this.nodes.get(id)
    if (!node) throw new RangeError(`it names the message "${id}", which is absent`)
    return node
  }

  #add(entry: Entry): void {
    const parent = this.#get(entry.parent)
    this.#drop(entry.id)
    const node = { entry, parent, depth: parent.depth + 1, children: [] }
    parent.children = [...parent.children, entry.id]
    this.nodes.set(entry.id, node)
    this.#index(entry)
    this.#show(node)
  }

  #set(fields: Pick<Entry, 'id'> & Partial<Entry>): void {
    // It may have been dropped by a later change, if this one is being applied again.
    const node = this.nodes.get(fields.id)
    if (!node) return
    const { finished, modelState } = node.entry
    const entry = { ...node.entry, ...fields }
    if (modelState && fields.modelState) entry.modelState = { ...modelState, ...fields.modelState }
    if (finished && fields.finished) {
      entry.finished = new Message({ ...finished, content: [...finished.content, ...fields.finished.content] })
    }
    if (entry.results) delete entry.finished
    node.entry = entry
    if (fields.message ?? fields.results ?? fields.before) this.#index(entry)
  }

  #step(step: Entry): void {
    this.steps.set(step.parent, (this.steps.get(step.parent) ?? new Map()).set(step.id, step))
  }

  #drop(id: string): void {
    const node = this.nodes.get(id)
    if (!node?.parent) return
    if (this.isShown(node)) this.path.length = node.depth
    node.parent.children = node.parent.children.filter((child) => child !== id)
    this.nodes.delete(id)
  }

  #index(entry: Entry): void {
    for (const { trackingId } of [entry.message, ...messagesOf(entry)]) this.#holders.set(trackingId, entry.id)
  }

  #show(leaf: Node): void {
    const branch: Node[] = []
    let node = leaf
    for (; !this.isShown(node); node = node.parent as Node) branch.push(node)
    this.path.length = node.depth + 1
    for (const next of branch.reverse()) {
      this.leaf.chosen = next.entry.id
      this.path.push(next)
    }
  }
}
