import * as is from '../base/options.js'

/** Reads a call to one of our own tools. Keys that it lacks are dropped, and so are the nulls that models write for none. */
export function readInput<T>(tool: string, input: unknown, rules: Record<string, is.Rule>): T {
  const given = Object.entries(input ?? {}).filter(([key, value]) => Object.hasOwn(rules, key) && value !== null)
  const read = Object.fromEntries(given)
  is.checkOptions(tool, read, rules)
  return read as T
}
