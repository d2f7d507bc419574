import type { Rule } from '../base/options.js'
import { randomUuid } from '../base/uuid.js'

/** What may be one part of a key. */
export const identifier: Rule = {
  expects: 'made of lower-case letters, digits, "_" and "-"',
  accepts: (value) => typeof value === 'string' && /^[a-z0-9_-]+$/.test(value),
}

export const snapshotId: Rule = {
  expects: 'an id from listSnapshotIds',
  accepts: (value) =>
    typeof value === 'string' && /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}$/.test(value),
}

const IDS_PER_MS = 0x1000n
let lastTick = 0n

/** A version 7 UUID. Each sorts after the one before, even within a millisecond or when the clock is set back. */
export function newSnapshotId(): string {
  const now = BigInt(Date.now()) * IDS_PER_MS
  lastTick = now > lastTick ? now : lastTick + 1n
  const digits = lastTick.toString(16).padStart(15, '0')
  return `${digits.slice(0, 8)}-${digits.slice(8, 12)}-7${digits.slice(12)}${randomUuid().slice(18)}`
}
