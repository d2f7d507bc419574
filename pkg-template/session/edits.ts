// A capture as changes to an earlier one, at a cost in bytes that depends only on what is new.
import type { JSONValue } from '../content/json.js'
import { Leaf } from './capture.js'

type Container = Record<string, unknown>

/** One stretch of a new list: the earlier one's items from `start` up to `end`, or a new item. */
export type ListPart = { keep: [start: number, end: number] } | { add: unknown }

/** Sets what is `at` a path, or rebuilds the list there from `parts`. With neither, it removes the key. */
export interface Edit {
  at: string[]
  set?: unknown
  parts?: ListPart[]
}

/** As in JSON, a key whose value is undefined is absent. */
export function diff(before: unknown, after: unknown, at: string[] = []): Edit[] {
  if (before === after) return []
  if (Array.isArray(before) && Array.isArray(after)) {
    if (before.length !== after.length || after[0] instanceof Leaf) return diffList(before, after, at)
    return after.flatMap((item, index) =>
      item === before[index] ? [] : diff(before[index], item, [...at, `${index}`]),
    )
  }
  if (!isPlain(before) || !isPlain(after) || !keepsOrder(before, after)) return [{ at, set: after }]
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    const [old, value] = [own(before, key), own(after, key)]
    return old === value ? [] : diff(old, value, [...at, key])
  })
}

/** Changes `root` in place. */
export function patch(root: Record<string, JSONValue>, edits: Edit[]): void {
  for (const { at, set, parts } of edits) {
    const key = at.at(-1)
    const within = at.slice(0, -1).reduce(member, root)
    if (key === undefined) throw new RangeError('it has an edit with no path')
    const value = parts ? patchList(member(within, key) as unknown as unknown[], parts) : set
    if (value === undefined) delete within[key]
    // Not an assignment, since the key may be "__proto__".
    else Object.defineProperty(within, key, { value, writable: true, enumerable: true, configurable: true })
  }
}

function member(within: Container, key: string): Container {
  const value = own(within, key)
  if (typeof value !== 'object' || value === null) throw new RangeError(`it changes "${key}", which is absent`)
  return value as Container
}

function own(container: Container, key: string): unknown {
  return Object.hasOwn(container, key) ? container[key] : undefined
}

function isPlain(value: unknown): value is Container {
  return !!value && Object.getPrototypeOf(value) === Object.prototype
}

/** A key that is added comes last, and the order of a user's keys has to be kept. */
function keepsOrder(before: Container, after: Container): boolean {
  const isIn = (key: string) => own(after, key) !== undefined
  const wanted = Object.keys(after).filter(isIn)
  return Object.keys({ ...before, ...after })
    .filter(isIn)
    .every((key, index) => key === wanted[index])
}

function diffList(before: unknown[], after: unknown[], at: string[]): Edit[] {
  const parts: ListPart[] = []
  let positions: Map<unknown, number> | undefined
  let next = 0
  let isSame = before.length === after.length
  for (const [position, item] of after.entries()) {
    let index: number | undefined = next
    if (before[next] !== item) {
      if (next < before.length) positions ??= new Map(before.map((each, place) => [each, place]))
      index = positions?.get(item)
    }
    isSame &&= index === position
    const last = parts.at(-1)
    if (index === undefined) parts.push({ add: item })
    else if (last && 'keep' in last && index === next) last.keep[1]++
    else parts.push({ keep: [index, index + 1] })
    if (index !== undefined) next = index + 1
  }
  return isSame ? [] : [{ at, parts }]
}

/** May reuse `list`, so that a long journal of additions takes linear time to replay. */
function patchList(list: unknown[], parts: ListPart[]): unknown[] {
  const stretches = parts.map((part) => {
    if ('add' in part) return [part.add]
    const [start, end] = part.keep
    if (!(start >= 0 && start < end && end <= list.length)) {
      throw new RangeError(`it keeps items ${start} to ${end} of a list of ${list.length}`)
    }
    return start === 0 && end === list.length ? list : list.slice(start, end)
  })
  if (stretches.lastIndexOf(list) !== 0) return stretches.flat()
  for (const stretch of stretches.slice(1)) for (const item of stretch) list.push(item)
  return list
}
