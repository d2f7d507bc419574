// Downloads in the origin private file system. docs/local-models.md gives the format.
import { reloadIfCachedWithLock } from '../../base/cached-page.js'
import { type FileVersion, GrowingFile } from './file.js'

const ROOT = 'belay-models'
const RECORD = 'record.json'

interface StoredRecord extends Partial<FileVersion> {
  version: 1
  /** Set once the download has ended well. */
  wholeBytes?: number
}

/** A file as a folder of pieces, each named by its offset. The browser writes each of them whole or not at all. */
export class CachedFile extends GrowingFile {
  readonly #root: FileSystemDirectoryHandle
  readonly #name: string
  #wholeBytes: number | undefined

  private constructor(root: FileSystemDirectoryHandle, name: string) {
    super()
    this.#root = root
    this.#name = name
  }

  /** Runs `work` while no other tab or model can write the file. */
  static async use<T>(key: string, signal: AbortSignal, work: (file: CachedFile) => Promise<T>): Promise<T> {
    const name = await folderName(key)
    return navigator.locks.request(`${ROOT}/${name}`, { signal }, async () => {
      const stopWatching = reloadIfCachedWithLock()
      try {
        return await work(await CachedFile.#open(name))
      } finally {
        stopWatching()
      }
    })
  }

  /** The file if all of it is there. This waits for no download. */
  static async whole(key: string): Promise<Blob | undefined> {
    return (await CachedFile.#open(await folderName(key))).whole
  }

  get whole(): Blob | undefined {
    return this.bytes === this.#wholeBytes ? new Blob(this.pieces) : undefined
  }

  override async restart(version: FileVersion): Promise<void> {
    await this.delete()
    await super.restart(version)
    // Known now, and not after minutes of downloading.
    const { quota = Number.POSITIVE_INFINITY, usage = 0 } = await navigator.storage.estimate()
    if ((version.totalBytes ?? 0) > quota - usage) throw new DOMException('It does not fit.', 'QuotaExceededError')
    await this.#writeRecord({})
  }

  override async finish(): Promise<Blob> {
    await this.#writeRecord({ wholeBytes: this.bytes })
    return super.finish()
  }

  async delete(): Promise<void> {
    await this.#root.removeEntry(this.#name, { recursive: true }).catch(unlessAbsent)
  }

  protected override keep(piece: Blob, offset: number): Promise<Blob> {
    return this.#write(String(offset), piece)
  }

  static async #open(name: string): Promise<CachedFile> {
    const root = await (await navigator.storage.getDirectory()).getDirectoryHandle(ROOT, { create: true })
    const file = new CachedFile(root, name)
    const record = await file.#readRecord()
    if (record?.version !== 1) return file
    file.validator = record.validator
    file.totalBytes = record.totalBytes
    file.#wholeBytes = record.wholeBytes
    for (let piece = await file.#read('0'); piece?.size; piece = await file.#read(String(file.bytes))) {
      file.pieces.push(piece)
      file.bytes += piece.size
    }
    return file
  }

  /** A record that cannot be read is none, and the file is fetched again. */
  async #readRecord(): Promise<StoredRecord | undefined> {
    const record = await this.#read(RECORD)
    return record && new Response(record).json().catch(() => undefined)
  }

  async #writeRecord(ending: Pick<StoredRecord, 'wholeBytes'>): Promise<void> {
    const record: StoredRecord = { version: 1, validator: this.validator, totalBytes: this.totalBytes, ...ending }
    await this.#write(RECORD, new Blob([JSON.stringify(record)]))
  }

  #read(name: string): Promise<File | undefined> {
    return this.#root
      .getDirectoryHandle(this.#name)
      .then(async (folder) => (await folder.getFileHandle(name)).getFile())
      .catch(unlessAbsent)
  }

  async #write(name: string, content: Blob): Promise<File> {
    const folder = await this.#root.getDirectoryHandle(this.#name, { create: true })
    const handle = await folder.getFileHandle(name, { create: true })
    const writable = await handle.createWritable()
    // The room is taken first. In the middle of a write, Chromium reports full storage as other errors.
    await writable.truncate(content.size)
    await writable.write(content)
    await writable.close()
    return handle.getFile()
  }
}

/** A digest, since a key may be an address with a token in it. */
async function folderName(key: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(key))
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('')
}

function unlessAbsent(error: Error): undefined {
  if (error.name !== 'NotFoundError') throw error
}
