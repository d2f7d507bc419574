// A write cannot be called back, and a cancelled run does not wait for one. This keeps it from undoing a newer one.
import { logger } from '../base/logging.js'

/** How long a write waits for the one before it, which may never end. */
const TURN_MS = 1000

export interface Write {
  send(): Promise<void>
  /** What the key then holds. */
  text?: string
}

/** The writes to one key, for as long as any is under way. */
interface Line {
  open: number
  last: Promise<unknown> | undefined
  newest: Write
  sent?: Write
  landed?: Write
}

/** By storage, since two agents of a page may write one key. */
const lines = /* @__PURE__ */ new WeakMap<object, Map<string, Line>>()

/** Sends a key's writes in order. When one that was overtaken ends, the newest is sent again before this resolves. */
export function writeInOrder(storage: object, key: string, write: Write): Promise<void> {
  const byKey = lines.get(storage) ?? new Map<string, Line>()
  const line = byKey.get(key) ?? { open: 0, last: undefined, newest: write }
  lines.set(storage, byKey.set(key, line))
  line.open++
  line.newest = write
  const written = (async () => {
    if (line.last) await turnAfter(line.last, TURN_MS)
    line.sent = write
    try {
      await write.send()
      if (line.sent === write) line.landed = write
    } finally {
      if (line.sent !== write) {
        await writeInOrder(storage, key, line.newest).catch((error) =>
          logger.warn(`key=<${key}> error=<${error}> | a late write may have replaced a newer one`),
        )
      }
      if (--line.open === 0) byKey.delete(key)
    }
  })()
  line.last = written.catch(() => {})
  return written
}

/** The newest write that succeeded, while another is under way and the storage may hold something older. */
export function landedWrite(storage: object, key: string): Write | undefined {
  return lines.get(storage)?.get(key)?.landed
}

export function keysBeingWritten(storage: object): string[] {
  return [...(lines.get(storage)?.keys() ?? [])]
}

/** Resolves when `earlier` does, or after `ms`. */
export function turnAfter(earlier: Promise<unknown>, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms)
    earlier.then(() => resolve(clearTimeout(timer)))
  })
}
