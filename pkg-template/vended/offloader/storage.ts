import { StorageError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { Unproxied } from '../../base/unproxied.js'
import { randomUuid } from '../../base/uuid.js'
import { isNamespaced, namespace } from '../../storage/namespace.js'
import type { Storage as KeyedStorage } from '../../storage/storage.js'

export interface Stored {
  content: Uint8Array
  contentType: string
}

/** @deprecated Pass a `Storage` from `belay-agents/storage`. */
export interface Storage {
  /** Gives a reference for `retrieve`. */
  store(key: string, content: Uint8Array, contentType?: string): Promise<string>
  /** Rejects if there is no such reference. */
  retrieve(reference: string): Promise<Stored>
  /** @internal */
  evict?(reference: string): Promise<void>
  /** @internal Overrules the plugin's `evictAfterCycles`. */
  readonly evictAfter?: number | null | undefined
}

/** @deprecated Pass an `InMemoryStorage` from `belay-agents/storage`. */
export class InMemoryStorage extends Unproxied implements Storage {
  static readonly DEFAULT_EVICT_AFTER_TURNS = 20
  /** @internal */
  readonly evictAfter: number | null | undefined
  readonly #entries = new Map<string, Stored>()
  #count = 0

  constructor(evictAfterTurns?: number | null) {
    super()
    is.checkOptions('InMemoryStorage', { evictAfterTurns }, { evictAfterTurns: evictionRule() })
    this.evictAfter = evictAfterTurns
  }

  async store(key: string, content: Uint8Array, contentType = 'text/plain'): Promise<string> {
    const reference = `mem_${++this.#count}_${key}`
    this.#entries.set(reference, { content, contentType })
    return reference
  }

  async retrieve(reference: string): Promise<Stored> {
    return this.#entries.get(reference) ?? notFound(reference)
  }

  clear(): void {
    this.#entries.clear()
  }

  /** @internal */
  async evict(reference: string): Promise<void> {
    this.#entries.delete(reference)
  }
}

export function evictionRule(): is.Rule {
  return is.either(is.positiveInteger, is.oneOf(null))
}

/** Keeps each entry under one key, in Strands' format: the type's length in two bytes, the type, and the content. */
export function onKeys(given: KeyedStorage, isShared = false): Storage {
  const storage = isNamespaced(given) ? given : namespace(given, 'offloader')
  return {
    async store(key, content, contentType) {
      const type = new TextEncoder().encode(contentType)
      const data = new Uint8Array(2 + type.length + content.length)
      data.set([type.length >> 8, type.length & 0xff, ...type])
      data.set(content, 2 + type.length)
      // Some servers give every call the same id.
      const reference = isShared || (await storage.read(key)) ? `${key}_${randomUuid().slice(0, 8)}` : key
      await storage.write(reference, data)
      return reference
    },
    async retrieve(reference) {
      const data = (await storage.read(reference)) ?? notFound(reference)
      const start = 2 + new DataView(data.buffer, data.byteOffset).getUint16(0)
      return { contentType: new TextDecoder().decode(data.subarray(2, start)), content: data.slice(start) }
    },
    evict: (reference) => storage.delete(reference),
  }
}

function notFound(reference: string): never {
  throw new StorageError(`Nothing is stored as ${is.describe(reference)}. It may have been evicted`)
}
