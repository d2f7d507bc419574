// Puts functions that are alike side by side, where a compressor's references to them are shortest.

/** Starts with the first item, and goes on each time to the one that has most in common with the last. */
export function orderByLikeness(items, bytesOf) {
  const fragments = new Map(items.map((item) => [item, fragmentsOf(bytesOf(item))]))
  const waitingWith = new Map([...fragments.values()].flat().map((fragment) => [fragment, new Set()]))
  for (const [item, own] of fragments) for (const fragment of own) waitingWith.get(fragment).add(item)

  const waiting = new Set(items)
  const ordered = []
  while (waiting.size > 0) {
    const last = fragments.get(ordered.at(-1)) ?? []
    const inCommon = new Map()
    for (const fragment of last) {
      for (const item of waitingWith.get(fragment)) inCommon.set(item, (inCommon.get(item) ?? 0) + 1)
    }
    let [[next], best] = [waiting, 0]
    for (const [item, count] of inCommon) {
      const likeness = count / (last.length + fragments.get(item).length - count)
      if (likeness > best) [next, best] = [item, likeness]
    }
    ordered.push(next)
    waiting.delete(next)
    for (const fragment of fragments.get(next)) waitingWith.get(fragment).delete(next)
  }
  return ordered
}

/** Each run of four bytes, once. */
function fragmentsOf(bytes) {
  return [...new Set(Array.from({ length: bytes.length - 3 }, (_, at) => bytes.readInt32LE(at)))]
}
