type Release = () => void

/** Who is last in line for each lock, where there are no Web Locks: in Node 20, or on a page that is not secure. */
const lines = /* @__PURE__ */ new Map<string, Promise<void>>()

/** A lock between tabs, which any number of tasks in one tab hold together. The browser frees it if the tab closes. */
export class TabLock {
  readonly #name: string
  readonly #onRelease: () => void
  #holders = 0
  #taken: { isFree: Promise<boolean>; release: Promise<Release> } | undefined

  constructor(name: string, onRelease: () => void) {
    this.#name = name
    this.#onRelease = onRelease
  }

  /** Waits for the lock. If that is because another tab has it, `onWait` is called first. */
  async hold(onWait?: () => void): Promise<Release> {
    this.#holders++
    this.#taken ??= take(this.#name)
    const taken = this.#taken
    const release = () => {
      if (--this.#holders > 0) return
      this.#taken = undefined
      this.#onRelease()
      taken.release.then((letGo) => letGo())
    }
    if (!(await taken.isFree)) onWait?.()
    await taken.release
    taken.isFree = Promise.resolve(true)
    return release
  }
}

function take(name: string): { isFree: Promise<boolean>; release: Promise<Release> } {
  const locks = globalThis.isSecureContext ? navigator.locks : undefined
  if (!locks) return takeInProcess(name)
  // Where the browser denies a page its locks, it denies it storage too, and that is the error to show.
  const request = (ifAvailable: boolean) =>
    new Promise<Release | undefined>((resolve) => {
      locks
        .request(name, { ifAvailable }, (lock) => (lock ? new Promise<void>(resolve) : resolve(undefined)))
        .catch(() => resolve(() => {}))
    })
  const atOnce = request(true)
  return { isFree: atOnce.then(Boolean), release: atOnce.then((release) => release ?? (request(false) as never)) }
}

function takeInProcess(name: string): ReturnType<typeof take> {
  const ahead = lines.get(name)
  let leave: Release
  const left = new Promise<void>((resolve) => (leave = resolve))
  lines.set(name, left)
  const release = () => {
    if (lines.get(name) === left) lines.delete(name)
    leave()
  }
  return { isFree: Promise.resolve(!ahead), release: Promise.resolve(ahead).then(() => release) }
}
