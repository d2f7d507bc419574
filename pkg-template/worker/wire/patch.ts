// The difference between two snapshots, found by identity. It knows no field by name, so a new one crosses unaided.

export type Patch =
  | { value: unknown }
  | { append: string }
  /** A number is where the item was in the list before. */
  | { length: number; items: [index: number, Patch | number][] }
  /** `keys` is given unless those of before come first, in their order. */
  | { fields: [key: string, Patch][]; keys?: string[] }

type Fields = Record<string, unknown>

export function diff(before: unknown, after: unknown): Patch {
  if (typeof before === 'string' && typeof after === 'string' && before && after.slice(0, before.length) === before) {
    return { append: after.slice(before.length) }
  }
  if (Array.isArray(before) && Array.isArray(after)) return diffLists(before, after)
  return isPlain(before) && isPlain(after) ? diffFields(before, after) : { value: after }
}

/** Gives a new value, which shares with `before` all that has not changed. */
export function apply(before: unknown, patch: Patch): unknown {
  if ('value' in patch) return patch.value
  if ('append' in patch) return before + patch.append
  if ('items' in patch) {
    const old = before as unknown[]
    const list = old.slice(0, patch.length)
    for (const [at, item] of patch.items) list[at] = typeof item === 'number' ? old[item] : apply(old[at], item)
    return list
  }
  const old = before as Fields
  const kept = (patch.keys ?? Object.keys(old)).map((key) => [key, old[key]])
  return Object.fromEntries([...kept, ...patch.fields.map(([key, field]) => [key, apply(old[key], field)])])
}

function diffLists(before: unknown[], after: unknown[]): Patch {
  const items: [number, Patch | number][] = []
  let places: Map<unknown, number> | undefined
  for (const [at, item] of after.entries()) {
    if (at < before.length && item === before[at]) continue
    places ??= new Map(before.map((each, place) => [each, place]))
    items.push([at, (typeof item === 'object' ? places.get(item) : undefined) ?? diff(before[at], item)])
  }
  return { length: after.length, items }
}

function diffFields(before: Fields, after: Fields): Patch {
  const keys = Object.keys(after)
  const fields = keys.flatMap((key): [string, Patch][] => {
    if (!Object.hasOwn(before, key)) return [[key, { value: after[key] }]]
    return before[key] === after[key] ? [] : [[key, diff(before[key], after[key])]]
  })
  return Object.keys(before).every((key, at) => key === keys[at]) ? { fields } : { fields, keys }
}

function isPlain(value: unknown): value is Fields {
  return typeof value === 'object' && !!value && Object.getPrototypeOf(value) === Object.prototype
}
