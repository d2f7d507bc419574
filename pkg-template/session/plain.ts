import { logger } from '../base/logging.js'
import type { MessageData } from '../content/message.js'
import type { Archive } from './archive.js'
import type { Keeper } from './conversation.js'
import type { Release } from './lock.js'
import { type Owner, StoredSteering } from './owner.js'
import { FORMAT_VERSION, type StoredSnapshot } from './stored.js'

/** Enough of a snapshot to tell whether another continues it. Strands' format has no id for a conversation. */
interface Known {
  messageIds: Set<string | undefined>
  /** How many times its own manager had deleted the session. */
  deletions: number
}

/** A session that is not durable: whole snapshots and no lock, so the last to save wins. */
export class PlainSession implements Keeper {
  readonly onDeleted = new Set<() => void>()
  isOpen = false
  readonly #owner: Owner
  readonly #archive: Archive
  readonly #steering: StoredSteering
  readonly #savesByItself: boolean
  readonly #afterLoad: () => void
  /** The latest snapshot, as this owner last read or wrote it. */
  #known: Known | undefined
  /** That one's version, and those of the writes since, which may have landed even if they failed. */
  #ownVersions: string[] = []
  readonly #writes = { begun: 0, landed: 0 }
  /** The queue has changed since the last save began. */
  #hasNewSteering = false

  constructor(owner: Owner, archive: Archive, savesByItself: boolean, afterLoad: () => void) {
    this.#owner = owner
    this.#archive = archive
    this.#steering = new StoredSteering(owner.scope)
    this.#savesByItself = savesByItself
    this.#afterLoad = afterLoad
  }

  get lacksSteering(): boolean {
    return this.#savesByItself && this.#steering.isBehind
  }

  async open(): Promise<void> {
    await this.catchUp()
    this.isOpen = true
  }

  async close(): Promise<void> {
    this.isOpen = false
    if (this.#hasNewSteering) await this.save()
  }

  async hold(): Promise<Release> {
    await this.catchUp()
    return async () => {}
  }

  async storeSteering(): Promise<void> {
    if (!this.#savesByItself) return
    this.#hasNewSteering = true
    await this.catchUp()
    if (!this.isOpen && this.#hasNewSteering) await this.save()
  }

  async load(): Promise<boolean> {
    const stored = await this.#read()
    if (stored) this.#restore(stored)
    return stored !== undefined
  }

  async catchUp(): Promise<boolean> {
    const known = this.#known
    if (this.isOpen || !known) return false
    const stored = await this.#read()
    if (this.isOpen || this.#known !== known || !this.#isGone(stored, known)) return false
    if (stored) this.#prepare(stored)
    for (const listener of this.onDeleted) listener()
    this.#owner.scope.saveAgain = undefined
    this.#owner.forget()
    this.#restore(stored)
    this.#afterLoad()
    return true
  }

  async isDeleted(): Promise<boolean> {
    const known = this.#known
    return !!known && this.#isGone(await this.#read(), known)
  }

  async othersVersion(): Promise<string | undefined> {
    // This owner may save during the read.
    const before = this.#ownVersions
    const stored = await this.#read()
    const version = stored && versionOf(stored)
    return version && ![...before, ...this.#ownVersions].includes(version) ? version : undefined
  }

  async save(): Promise<void> {
    const { id, scope } = this.#owner
    const { waiting } = scope.steering
    const durable = waiting.length > 0 ? { version: FORMAT_VERSION, steering: waiting } : undefined
    const snapshot: StoredSnapshot = JSON.parse(JSON.stringify({ ...this.#owner.snapshot(), durable }))
    const again = () => this.save()
    scope.saveAgain = again
    this.#hasNewSteering = false
    await this.#archive.saves.track(id, async (mayWrite) => {
      const known = this.#known
      // What cannot be opened may be a newer version's, or mendable by hand, so it is never overwritten.
      const stored = await this.#archive.load(id)
      if (stored) this.#prepare(stored)
      if (known && known === this.#known && this.#isGone(stored, known)) {
        return logger.warn(`agent_id=<${id}> | nothing was saved, since the session has been deleted`)
      }
      if (!mayWrite()) return
      const number = ++this.#writes.begun
      this.#ownVersions.push(versionOf(snapshot))
      await this.#archive.save(id, snapshot)
      // A slow write ends after a later one, which is what the storage is left with.
      if (number < this.#writes.landed) return
      this.#writes.landed = number
      this.#note(snapshot, number < this.#writes.begun ? this.#ownVersions : [])
      this.#steering.confirm(waiting)
    })
    if (scope.saveAgain === again) scope.saveAgain = undefined
  }

  #read(): Promise<StoredSnapshot | undefined> {
    return this.#owner.scope.grace.unlessAbandoned(this.#archive.load(this.#owner.id))
  }

  /** Deleted by someone else, who may have begun another conversation in its place: one with none of its messages. */
  #isGone(stored: StoredSnapshot | undefined, { messageIds, deletions }: Known): boolean {
    if (deletions !== this.#archive.saves.deletions) return false
    if (!stored) return true
    const isUnrelated = messageIds.size > 0 && !idsIn(stored).some((id) => messageIds.has(id))
    return isUnrelated && !this.#ownVersions.includes(versionOf(stored))
  }

  #prepare(stored: StoredSnapshot): () => void {
    return this.#owner.prepareRestore(stored, this.#archive.nameOf(this.#owner.id))
  }

  #restore(stored: StoredSnapshot | undefined): void {
    const restoreSteering = this.#steering.prepareRestore(stored, this.#archive.nameOf(this.#owner.id))
    if (stored) this.#prepare(stored)()
    restoreSteering()
    this.#note(stored)
  }

  #note(snapshot: StoredSnapshot | undefined, underWay: string[] = []): void {
    this.#ownVersions = snapshot ? [versionOf(snapshot), ...underWay] : underWay
    const { deletions } = this.#archive.saves
    this.#known = snapshot && { messageIds: new Set(idsIn(snapshot)), deletions }
  }
}

/** Where the conversation stands. It is the same for a snapshot that was only saved again, or has other `appState`. */
function versionOf(snapshot: StoredSnapshot): string {
  const { data, durable } = snapshot
  return JSON.stringify([idsIn(snapshot), data?.interrupts, data?.modelState, durable?.steering])
}

function idsIn({ data }: StoredSnapshot): (string | undefined)[] {
  const messages = Array.isArray(data?.messages) ? (data.messages as unknown as MessageData[]) : []
  return messages.map((message) => message?.trackingId)
}
