// Choices that are the same on every run, so that a seed which fails can be played again.

/** `below(bound)` draws an integer, `pick(items)` an item, and `some(most, make)` a list of up to `most` items. */
export function seeded(seed) {
  let state = seed
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
  return {
    below,
    pick: (items) => items[below(items.length)],
    some: (most, make) => Array.from({ length: below(most + 1) }, (_, i) => make(i)),
  }
}

/** Neighbouring seeds begin with nearly the same draw. This moves them far apart. */
export const spread = (seed) => Math.imul(seed, 0x9e3779b1)
