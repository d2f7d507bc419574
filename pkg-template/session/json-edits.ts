// A JSON value as changes to an earlier one.
import type { JSONValue } from '../content/json.js'

type Container = Record<string, JSONValue>

/** Replaces what is at the path. A container that gains, loses or reorders keys is replaced whole. */
export type JsonEdit = [path: string[], value: JSONValue]

export function diffJson(before: JSONValue, after: JSONValue, path: string[] = []): JsonEdit[] {
  if (before === after) return []
  if (!isContainer(before) || !isContainer(after) || !haveSameKeys(before, after)) return [[path, after]]
  return Object.entries(after).flatMap(([key, value]) => diffJson(before[key] as JSONValue, value, [...path, key]))
}

/** Changes `value` in place where it can, and gives the result. */
export function patchJson(value: JSONValue, edits: JsonEdit[]): JSONValue {
  function replace(within: JSONValue, [key, ...rest]: string[], replacement: JSONValue): JSONValue {
    if (key === undefined) return replacement
    if (!isContainer(within) || !Object.hasOwn(within, key))
      throw new RangeError(`it changes "${key}", which is absent`)
    within[key] = replace(within[key] as JSONValue, rest, replacement)
    return within
  }
  return edits.reduce((patched, [path, replacement]) => replace(patched, path, replacement), value)
}

function isContainer(value: JSONValue): value is Container {
  return typeof value === 'object' && value !== null
}

function haveSameKeys(first: Container, second: Container): boolean {
  const [keys, others] = [Object.keys(first), Object.keys(second)]
  const isSameKind = Array.isArray(first) === Array.isArray(second)
  return isSameKind && keys.length === others.length && keys.every((key, index) => key === others[index])
}
