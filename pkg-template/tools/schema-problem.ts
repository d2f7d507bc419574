// The rules of a plain JSON Schema that a form can break. A whole validator would outweigh the feature.

import { isObject } from '../base/options.js'
import { isSameJson, type JSONValue } from '../content/json.js'

type Rules = Record<string, never>

/** The first rule that the value breaks, in words. A rule that is not known here passes. */
export function schemaProblem(schema: unknown, value: JSONValue, path: string, root = schema): string | undefined {
  if (!isObject(schema)) return schema === false ? `${path}: expected nothing` : undefined
  const rules = schema as Rules
  const kind = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value
  if (kind === 'null' && rules.nullable) return undefined
  const under = (other: unknown) => schemaProblem(other, value, path, root)
  const fitsNone = (options: unknown[]) => options.every(under)
  // NaN breaks no bound.
  const number = typeof value === 'number' ? value : Number.NaN
  const length = typeof value === 'string' ? [...value].length : Number.NaN
  const count = Array.isArray(value) ? value.length : Number.NaN
  const breaks = {
    type: (type: string | string[]) =>
      ![type].flat().some((each) => each.toLowerCase() === kind || (/^integer$/i.test(each) && number % 1 === 0)),
    enum: (options: JSONValue[]) => !options.some((option) => isSameJson(option, value)),
    const: (only: JSONValue) => !isSameJson(only, value),
    minimum: (least: number) => number < least,
    maximum: (most: number) => number > most,
    // In draft 4 these two are booleans.
    exclusiveMinimum: (bound: number) => typeof bound === 'number' && number <= bound,
    exclusiveMaximum: (bound: number) => typeof bound === 'number' && number >= bound,
    minLength: (least: number) => length < least,
    maxLength: (most: number) => length > most,
    pattern(source: string) {
      try {
        return kind === 'string' && !RegExp(source, 'u').test(value as string)
      } catch {
        // It is in another language's dialect, and to guess at that could refuse what is right.
        return false
      }
    },
    minItems: (least: number) => count < least,
    maxItems: (most: number) => count > most,
    required: (keys: string[]) =>
      isObject(value) && Array.isArray(keys) && !keys.every((key) => Object.hasOwn(value, key)),
    anyOf: fitsNone,
    oneOf: fitsNone,
  }
  for (const [rule, isBroken] of Object.entries(breaks)) {
    const wanted = rules[rule] as never
    if (wanted !== undefined && isBroken(wanted)) return `${path}: expected ${rule} ${JSON.stringify(wanted)}`
  }

  const [start, ...keys] = String(rules.$ref).split('/')
  const referred = start === '#' ? keys.reduce((parent, key) => Object(parent)[key], root) : undefined
  const members = Object.entries(typeof value === 'object' ? (value ?? {}) : {}).map(([key, member]) =>
    schemaProblem(memberSchema(rules, key, kind === 'array'), member, `${path}.${key}`, root),
  )
  return [...[referred, rules.allOf].flat().map(under), ...members].find(Boolean)
}

function memberSchema(rules: Rules, key: string, isItem: boolean): unknown {
  if (isItem) return (rules.prefixItems ?? rules.items)?.[key] ?? rules.items
  if (Object.hasOwn(rules.properties ?? {}, key)) return rules.properties?.[key]
  return rules.patternProperties ? undefined : rules.additionalProperties
}
