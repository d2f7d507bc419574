// A write cannot be called back, and a cancelled run does not wait for one. This keeps it from undoing a newer one.

import { logger } from '../base/logging.js'
import { waitAtMost } from '../base/wait.js'

/** How long a write waits for the one before it, which may never end. */
const TURN_MS = 1000

export interface Write {
  send(): Promise<void>
  /** What the key then holds. */
  text?: string
}

/** The writes to one key, for as long as any is under way. */
interface KeyWrites {
  open: number
  last: Promise<unknown> | undefined
  newest: Write
  sent?: Write
  landed?: Write
}

/** By storage, since two agents of a page may write one key. */
const underWay = /* @__PURE__ */ new WeakMap<object, Map<string, KeyWrites>>()

/** Sends a key's writes in order. When one that was overtaken ends, the newest is sent again before this resolves. */
export function writeInOrder(storage: object, key: string, write: Write): Promise<void> {
  const byKey = underWay.get(storage) ?? new Map<string, KeyWrites>()
  const writes = byKey.get(key) ?? { open: 0, last: undefined, newest: write }
  underWay.set(storage, byKey.set(key, writes))
  writes.open++
  writes.newest = write
  const written = (async () => {
    if (writes.last) await waitAtMost(TURN_MS, writes.last)
    writes.sent = write
    try {
      await write.send()
      if (writes.sent === write) writes.landed = write
    } finally {
      if (writes.sent !== write) {
        await writeInOrder(storage, key, writes.newest).catch((error) =>
          logger.warn(`key=<${key}> error=<${error}> | a late write may have replaced a newer one`),
        )
      }
      if (--writes.open === 0) byKey.delete(key)
    }
  })()
  writes.last = written.catch(() => {})
  return written
}

/** The newest write that succeeded, while another is under way and the storage may hold something older. */
export function landedWrite(storage: object, key: string): Write | undefined {
  return underWay.get(storage)?.get(key)?.landed
}

export function keysBeingWritten(storage: object): string[] {
  return [...(underWay.get(storage)?.keys() ?? [])]
}
