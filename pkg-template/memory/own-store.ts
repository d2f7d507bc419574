import type { JSONValue } from '../content/json.js'
import type { Storage } from '../storage/storage.js'
import type { MemoryStore } from './types.js'

/** What Belay's own stores offer an extraction, beyond `MemoryStore`. */
export interface OwnStore {
  /** Keeps the messages that wait for extraction. */
  readonly backlog: Storage
  /** The backlog's folders that belong to this store object's agents. */
  readonly attended: Set<string>
  /** When memories were deleted. */
  deletions(): Promise<number[]>
  /** Does nothing if the store has the entry, or if it was deleted at `saidAt` or later. */
  addExtracted(content: string, metadata: Record<string, JSONValue> | undefined, saidAt: number): Promise<unknown>
}

export const ownStores = /* @__PURE__ */ new WeakMap<MemoryStore, OwnStore>()
