// A cancelled run leaves its save behind. Whoever in the page then opens or deletes that session has to allow for it.
import { waitAtMost } from '../base/wait.js'

/** How long a save is waited for. One that takes longer may never end. */
const LONGEST_WAIT_MS = 3000

interface Save {
  of: Saves
  agentId: string
  ended: Promise<unknown>
  waited?: Promise<void>
  isOvertaken?: boolean
}

/** Those of every session, oldest first. */
const underWay = /* @__PURE__ */ new Set<Save>()

/** The saves of one session that are under way, whichever manager began them. */
export class Saves {
  /** How many times this manager has deleted the session. Its own agents keep their messages then. */
  deletions = 0
  readonly #storage: object
  readonly #address: string

  /** Two storages with one `address` may reach the same data. That is reason to wait, but not to drop a save. */
  constructor(storage: object, address: string) {
    this.#storage = storage
    this.#address = address
  }

  /** Runs `work`. If it reads before it writes, it asks `mayWrite` in between, since a later save may overtake it. */
  track(agentId: string, work: (mayWrite: () => boolean) => Promise<unknown>): Promise<unknown> {
    const earlier = this.#own().filter((other) => other.agentId === agentId)
    const done = Promise.resolve().then(() =>
      work(() => {
        for (const other of earlier) other.isOvertaken = true
        return !save.isOvertaken
      }),
    )
    const forget = () => underWay.delete(save)
    const save: Save = { of: this, agentId, ended: done.then(forget, forget) }
    underWay.add(save)
    return done
  }

  async wait(): Promise<void> {
    const saves = [...underWay].filter(({ of }) => of.#address === this.#address)
    await Promise.all(saves.map((save) => (save.waited ??= waitAtMost(LONGEST_WAIT_MS, save.ended))))
  }

  /** Those that have not begun to write never will. */
  drop(): void {
    for (const save of this.#own()) save.isOvertaken = true
  }

  #own(): Save[] {
    return [...underWay].filter(({ of }) => of.#storage === this.#storage && of.#address === this.#address)
  }
}
