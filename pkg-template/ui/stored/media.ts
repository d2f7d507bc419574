import { randomUuid } from '../../base/uuid.js'
import { attempt } from '../../session/records.js'
import type { Storage } from '../../storage/storage.js'

/** A transcript's media, each under a key of its own. The same bytes are stored once, whatever holds them. */
export class Media {
  readonly #storage: Storage
  readonly #folder: string
  readonly #byId = new Map<string, Uint8Array>()
  readonly #unwritten = new Set<string>()

  constructor(storage: Storage, folder: string) {
    this.#storage = storage
    this.#folder = folder
  }

  /** The id of these bytes. If they are new, `write` has to follow. */
  readonly idOf = (bytes: Uint8Array): string => {
    for (const [id, known] of this.#byId) {
      if (known === bytes || (known.length === bytes.length && known.every((byte, at) => byte === bytes[at]))) return id
    }
    const id = randomUuid()
    this.#byId.set(id, bytes)
    this.#unwritten.add(id)
    return id
  }

  readonly bytesOf = (id: unknown): Uint8Array => {
    const bytes = this.#byId.get(id as string)
    if (!bytes) throw new Error(`it needs "${this.#folder}${id}", which is missing`)
    return bytes
  }

  async read(): Promise<void> {
    const keys = await attempt(`list "${this.#folder}"`, () => this.#storage.list(this.#folder))
    const ids = new Set(keys.map((key) => key.slice(this.#folder.length)))
    for (const id of this.#byId.keys()) if (!ids.has(id)) this.#byId.delete(id)
    this.#unwritten.clear()
    await this.#each(
      'read',
      [...ids].filter((id) => !this.#byId.has(id)),
      async (key, id) => {
        const bytes = await this.#storage.read(key)
        if (bytes) this.#byId.set(id, bytes)
      },
    )
  }

  write(): Promise<unknown> {
    return this.#each('write', this.#unwritten, async (key, id) => {
      await this.#storage.write(key, this.bytesOf(id))
      this.#unwritten.delete(id)
    })
  }

  deleteAllBut(used: Set<string>): Promise<unknown> {
    const unused = [...this.#byId.keys()].filter((id) => !used.has(id))
    for (const id of unused) this.#byId.delete(id)
    return this.#each('delete', unused, (key) => this.#storage.delete(key))
  }

  #each(verb: string, ids: Iterable<string>, call: (key: string, id: string) => Promise<void>): Promise<unknown> {
    const keyOf = (id: string) => this.#folder + id
    return Promise.all([...ids].map((id) => attempt(`${verb} "${keyOf(id)}"`, () => call(keyOf(id), id))))
  }
}
