import type { Journal } from '../state/scope.js'
import type { Storage } from '../storage/storage.js'
import type { Layout } from './layout.js'
import { lockName, type Release, takeLock, type Waiting } from './lock.js'
import { Records, type Wait } from './records.js'

/** Keeps one owner's conversation stored: step by step in a durable session, and in snapshots in a plain one. */
export interface Keeper extends Journal {
  /** Called when someone else is found to have deleted the conversation, just before the owner drops it. */
  readonly onDeleted: Set<() => void>
  readonly isOpen: boolean
  /** Whether `storeSteering` has anything to store. */
  readonly lacksSteering: boolean
  hold(waiting?: Waiting): Promise<Release>
  /** Loads what is stored into the owner, and says whether there was anything. */
  load(): Promise<boolean>
  /** Needs no lock, and does nothing during a run. Says whether the owner has changed. */
  catchUp(): Promise<boolean>
  /** Replaces the snapshot. */
  save(): Promise<void>
  /** Whether someone else has deleted what the owner still has. */
  isDeleted(): Promise<boolean>
  /** Names what is stored, if someone else has moved it on. Only a plain session has it: its `catchUp` loads no such thing. */
  othersVersion?(): Promise<string | undefined>
}

/** An agent's stored conversation, for code that keeps more beside it. */
export class StoredConversation {
  readonly storage: Storage
  /** Deleting the session deletes every key under it. */
  readonly folder: string
  /** The same in every tab. */
  readonly address: string
  readonly isDurable: boolean
  readonly onDeleted: Set<() => void>
  readonly #keeper: Keeper

  constructor(storage: Storage, layout: Layout, keeper: Keeper) {
    this.storage = storage
    this.folder = layout.folder
    this.address = lockName(storage, layout)
    this.isDurable = keeper.record !== undefined
    this.onDeleted = keeper.onDeleted
    this.#keeper = keeper
  }

  /** Takes the lock and catches the agent up. Its holder may run the agent, and a run may call this. */
  hold(waiting?: Waiting): Promise<Release> {
    return this.#keeper.hold(waiting)
  }

  /** A second lock, for what is kept beside the session. A plain session has it too. */
  lockBeside(name: string, wait: boolean): Promise<Release | undefined> {
    return takeLock(this.address + name, wait)
  }

  /** Its storage, for text. Every call goes through `wait`. */
  records(wait: Wait): Records {
    return new Records(this.storage, wait)
  }

  catchUp(): Promise<boolean> {
    return this.#keeper.catchUp()
  }

  save(): Promise<void> {
    return this.#keeper.save()
  }

  get lacksSteering(): boolean {
    return this.#keeper.lacksSteering
  }

  storeSteering(): Promise<void> {
    return this.#keeper.storeSteering()
  }

  othersVersion(): Promise<string | undefined> | undefined {
    return this.#keeper.othersVersion?.()
  }

  isDeleted(): Promise<boolean> {
    return this.#keeper.isDeleted()
  }
}
