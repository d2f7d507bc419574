import { Unproxied } from '../base/unproxied.js'
import type { JSONValue } from '../content/json.js'
import type { ContentBlock, Message } from '../content/message.js'
import { namespace } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'

/** The originals of what was offloaded, each as its block's JSON. */
export class Stash extends Unproxied {
  readonly storageTypeName: string
  readonly #own: Storage
  readonly #ofSession: Storage
  /** Takes the place of its own while the agent serves a durable run. */
  readonly #ofParent: () => Storage | undefined

  /** @internal */
  constructor(
    storage: Storage,
    folder: string,
    sessionFolder = folder,
    ofParent = (): Storage | undefined => undefined,
  ) {
    super()
    this.#ofParent = ofParent
    this.storageTypeName = storage.constructor.name
    this.#own = namespace(storage, folder)
    this.#ofSession = namespace(storage, sessionFolder)
  }

  /** Gives the reference. */
  async store(id: string, blockIndex: number, data: Uint8Array): Promise<string> {
    const reference = `${id}_${blockIndex}`
    await this.#own.write(keyOf(reference), data)
    return reference
  }

  /** A tool's result has one for each of its blocks. */
  refsFor(block: ContentBlock, message: Message, blockIndex: number): string[] {
    if (block.type !== 'toolResultBlock') return [`${message.trackingId}_${blockIndex}`]
    return block.content.map((_, index) => `${block.toolUseId}_${index}`)
  }

  async storeMessage(message: Message, skipToolUseIds?: ReadonlySet<string>): Promise<void> {
    for (const [index, block] of message.content.entries()) {
      const isSkipped = block.type === 'toolResultBlock' && skipToolUseIds?.has(block.toolUseId)
      if (!isSkipped && block.type !== 'toolUseBlock') await this.keep(block, message, index)
    }
  }

  /** @internal Stores a block and gives its references. It replaces nothing, since some models use one id for many calls. */
  async keep(block: ContentBlock, message: Message, blockIndex: number): Promise<string[]> {
    const items = block.type === 'toolResultBlock' ? block.content : [block]
    const kept = this.refsFor(block, message, blockIndex).map(async (usual, index) => {
      const text = JSON.stringify(items[index])
      // A parent's folder is shared with its other agents, so no usual key there counts as free.
      const earlier = this.#ofParent() ? null : await this.#read(usual)
      if (earlier === text) return usual
      const reference = earlier === undefined ? usual : `${message.trackingId}_${blockIndex}_${index}`
      await this.#write(reference, text)
      return reference
    })
    return Promise.all(kept)
  }

  async retrieve(reference: string): Promise<{ data: unknown } | null> {
    const text = await this.#read(reference)
    return text === undefined ? null : { data: JSON.parse(text) }
  }

  async list(): Promise<string[]> {
    return (await this.#own.list('')).map((key) => decodeURIComponent(key))
  }

  delete(reference: string): Promise<void> {
    return this.#own.delete(keyOf(reference))
  }

  clear(): Promise<void> {
    return empty(this.#own)
  }

  /** In a storage of the stash's own, this also clears what the session's other agents stashed. */
  clearSession(): Promise<void> {
    return empty(this.#ofSession)
  }

  async takeSnapshot(): Promise<Record<string, JSONValue>> {
    const entries = (await this.list()).map(async (reference) => [reference, (await this.retrieve(reference))?.data])
    return Object.fromEntries(await Promise.all(entries))
  }

  async loadSnapshot(entries: Record<string, JSONValue>): Promise<void> {
    await Promise.all(Object.entries(entries).map(([reference, data]) => this.#write(reference, JSON.stringify(data))))
  }

  async #read(reference: string): Promise<string | undefined> {
    const key = keyOf(reference)
    const bytes = (await this.#own.read(key)) ?? (await this.#ofParent()?.read(key))
    return bytes ? new TextDecoder().decode(bytes) : undefined
  }

  #write(reference: string, text: string): Promise<void> {
    return (this.#ofParent() ?? this.#own).write(keyOf(reference), new TextEncoder().encode(text))
  }
}

/** A reference comes from the model, and must not lead out of the folder. */
export function keyOf(reference: string): string {
  return encodeURIComponent(reference).replaceAll('.', '%2E')
}

async function empty(storage: Storage): Promise<void> {
  await Promise.all((await storage.list('')).map((key) => storage.delete(key)))
}
