import { randomUuid } from '../../base/uuid.js'
import type { StoredConversation } from '../../session/conversation.js'
import { attempt, opening, type Records, type Wait } from '../../session/records.js'
import { readAll } from '../../storage/bulk.js'
import type { Storage } from '../../storage/storage.js'
import type { Change } from '../transcript/changes.js'
import { decodeChange, encodeChange } from '../transcript/codec.js'
import { Transcript } from '../transcript/transcript.js'
import { Media } from './media.js'
import { chain, FORMAT_VERSION, keyOf, type ReadFile, stepOf } from './steps.js'

/** So many small steps are written again as one file, so that a long transcript is quick to open. */
const FOLD_STEPS = 32

/** Steps that are longer than this together are not worth writing again. */
const FOLD_SIZE = 128_000

/** A file that is sent until it has landed. It never changes, since another tab may have read a try that seemed to fail. */
interface Write {
  file: ReadFile
  text: string
  /** If the file replaces the whole transcript, the media that it names. */
  media: Set<string> | undefined
}

/** A transcript in a storage, as numbered steps. Its user holds the lock while writing, and makes one call at a time. */
export class TranscriptLog {
  /** The changes that are in no step yet. */
  unsaved: Change[] = []
  /** Whether the next write has to replace all that is stored. */
  mustRewrite = false
  id: string | undefined
  /** The number of steps that this tab has read or written. */
  length = 0
  /** The ids of the entries that those steps add. */
  readonly added = new Set<string>()
  readonly #storage: Storage
  readonly #folder: string
  readonly #records: Records
  readonly #wait: Wait
  #media: Media
  readonly #mediaFolder: string
  #unfolded: ReadFile[] = []
  #write: Write | undefined
  /** What a fold or a rewrite has replaced, and is still to be deleted. */
  #obsolete: string[] = []

  /** Every call to the storage goes through `wait`, which may give it up. */
  constructor(session: Pick<StoredConversation, 'storage' | 'folder' | 'records'>, wait: Wait) {
    const { storage, folder } = session
    this.#storage = storage
    this.#folder = `${folder}transcript/steps/`
    this.#mediaFolder = `${folder}transcript/media/`
    this.#records = session.records(wait)
    this.#wait = wait
    this.#media = new Media(storage, this.#mediaFolder)
  }

  get isSaved(): boolean {
    return !(this.unsaved.length || this.#write || this.mustRewrite)
  }

  /** The writes under way, with those that were given up. */
  get writing(): Promise<unknown>[] {
    return [...this.#records.writing]
  }

  /** Reads all that is stored, in place of what this tab had. If it cannot be read, nothing changes. */
  async readAll(): Promise<Transcript> {
    const read = attempt(`read "${this.#folder}"`, () => readAll(this.#storage, this.#folder))
    const decoder = new TextDecoder('utf-8', { fatal: true })
    const entries = (await this.#wait(read)).filter(([key]) => stepOf(key) >= 0)
    const texts = new Map(entries.map(([key, bytes]) => [key, opening(`"${key}"`, () => decoder.decode(bytes))]))
    const files = chain(this.#folder, texts, 0, lastStep([...texts.keys()]))
    await this.#wait(this.#media.read())
    const transcript = new Transcript()
    this.#replay(files, transcript)
    this.forget(this.#media)
    for (const file of files) this.#note(file)
    for (const { key } of files) texts.delete(key)
    this.#obsolete = [...texts.keys()]
    return transcript
  }

  /** Brings a transcript up to what other tabs have stored, or gives a new one that is. Undefined if there was no news. */
  async readNews(transcript: Transcript): Promise<Transcript | undefined> {
    const keys = await this.#records.list(this.#folder)
    const last = lastStep(keys)
    if (last < 0) return void this.#noteGone()
    const wanted = keys.filter((key) => stepOf(key) >= Math.min(this.length, last))
    const texts = new Map(await Promise.all(wanted.map(async (key) => [key, await this.#records.read(key)] as const)))
    // A file that has gone was folded meanwhile.
    if ([...texts.values()].includes(undefined)) return this.readAll()
    if (this.#write && texts.get(keyOf(this.#folder, last)) === this.#write.text) return undefined
    const files = chain(this.#folder, texts, Math.min(this.length, last), last)
    const isOurs = files.every((file) => file.transcript === this.id)
    if (isOurs && last === this.length - 1) return undefined
    if (!isOurs || !this.isSaved || last < this.length || files[0]?.from === 0) return this.readAll()
    await this.#wait(this.#media.read())
    try {
      this.#replay(files, transcript)
    } catch {
      // A fold repeats steps that this tab has, and they may name an entry that it has since dropped.
      return this.readAll()
    }
    for (const file of files) this.#note(file)
    return transcript
  }

  /** A step that followed deleted ones could never be read, so look first wherever a delete does not need the lock. */
  async checkStillStored(): Promise<void> {
    if (this.length > 0 && lastStep(await this.#records.list(this.#folder)) < 0) this.#noteGone()
  }

  /** Stores what is unsaved. After a failure it is still unsaved, and the next call goes on from there. */
  async write(transcript: Transcript): Promise<void> {
    while (!this.isSaved) {
      this.#write ??= this.#prepare(transcript)
      const write = this.#write
      const { file, text, media } = write
      await this.#wait(this.#media.write())
      await this.#records.write(file.key, text)
      if (media) await this.#wait(this.#media.deleteAllBut(media))
      if (file.from < file.step) {
        const keys = media ? await this.#records.list(this.#folder) : this.#unfolded.map(({ key }) => key)
        this.#obsolete.push(...keys.filter((key) => stepOf(key) < file.step))
      }
      if (this.#write !== write) continue
      this.#write = undefined
      this.#note(file)
    }
    await Promise.all(this.#obsolete.map((key) => this.#records.delete(key)))
    this.#obsolete = []
  }

  /** Starts again from nothing stored, and nothing to store. */
  forget(media = new Media(this.#storage, this.#mediaFolder)): void {
    this.#media = media
    this.id = this.#write = undefined
    this.length = 0
    this.added.clear()
    this.mustRewrite = false
    this.unsaved = []
    this.#unfolded = []
    this.#obsolete = []
  }

  #noteGone(): void {
    if (this.length === 0) return
    this.forget()
    this.mustRewrite = true
  }

  #replay(files: ReadFile[], transcript: Transcript): void {
    for (const { key, changes } of files) {
      opening(`"${key}"`, () => {
        for (const change of changes) transcript.apply(decodeChange(change, this.#media.bytesOf))
      })
    }
  }

  #prepare(transcript: Transcript): Write {
    const media = this.mustRewrite ? new Set<string>() : undefined
    const idOf = (bytes: Uint8Array) => {
      const id = this.#media.idOf(bytes)
      media?.add(id)
      return id
    }
    const folded = !media && this.#unfolded.length >= FOLD_STEPS - 1 ? this.#unfolded : []
    const news = (media ? transcript.toChanges() : this.unsaved).map((change) => encodeChange(change, idOf))
    const step = this.length
    const stored = {
      version: FORMAT_VERSION,
      transcript: this.id ?? randomUuid(),
      from: media ? 0 : (folded[0]?.from ?? step),
      changes: folded.flatMap(({ changes }) => changes).concat(news),
    }
    const text = JSON.stringify(stored)
    this.unsaved = []
    this.mustRewrite = false
    return { file: { ...stored, key: keyOf(this.#folder, step), step, size: text.length }, text, media }
  }

  #note(file: ReadFile): void {
    this.id = file.transcript
    this.length = file.step + 1
    for (const change of file.changes as Change[]) if ('add' in change) this.added.add(change.add.id)
    this.#unfolded.push(file)
    const size = this.#unfolded.reduce((sum, { size }) => sum + size, 0)
    if (file.from < file.step || size > FOLD_SIZE) this.#unfolded = []
  }
}

function lastStep(keys: string[]): number {
  return keys.map(stepOf).reduce((last, step) => (Number.isNaN(step) ? last : Math.max(last, step)), -1)
}
