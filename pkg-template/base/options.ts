// A declarative check for constructor options. Use it as `import * as is from '../base/options.js'`.

/** What one option may be. */
export interface Rule {
  /** Completes the sentence "the option must be …". */
  expects: string
  accepts(value: unknown): boolean
  /** Checks what is inside a value that was accepted. */
  descend?(value: unknown, place: Place): void
  required?: boolean
  secret?: boolean
  advice?: string
}

type Rules = Record<string, Rule>

interface Place {
  owner: string
  path: string
  secret: boolean
}

const LONGEST_SHOWN = 80

/** Throws a `TypeError` that names the first option to break its rule. Absent options and values pass. */
export function checkOptions(owner: string, options: unknown, rules: Rules): void {
  if (options !== undefined && !isObject(options)) {
    throw new TypeError(`${owner}: the options must be an object, but got ${describe(options, true)}`)
  }
  checkKeys(options ?? {}, rules, [], { owner, path: '', secret: false })
}

/** A value as an error message may show it. Objects can hold keys, so only their kind is given. */
export function describe(value: unknown, secret = false): string {
  if (value === null || value === undefined) return String(value)
  if (Array.isArray(value)) return 'an array'
  if (value instanceof Promise) return 'a promise'
  if (typeof value === 'object') return 'an object'
  if (typeof value === 'string' && !value.trim()) return 'a blank string'
  if (secret || typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`
  if (typeof value !== 'string') return typeof value === 'bigint' ? `${value}n` : String(value)
  return JSON.stringify(value.length > LONGEST_SHOWN ? `${value.slice(0, LONGEST_SHOWN)}…` : value)
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

function refuse(place: Place, complaint: string): never {
  throw new TypeError(`${place.owner}: option "${place.path}" ${complaint}`)
}

function inside(place: Place, key: string): Place {
  return { ...place, path: place.path ? `${place.path}.${key}` : key }
}

function check(value: unknown, rule: Rule, place: Place): void {
  if (rule.advice) refuse(place, `is not supported: ${rule.advice}`)
  const secret = place.secret || rule.secret === true
  if (!rule.accepts(value)) refuse(place, `must be ${rule.expects}, but got ${describe(value, secret)}`)
  rule.descend?.(value, { ...place, secret })
}

function checkKeys(options: Record<string, unknown>, rules: Rules, requiredKeys: readonly string[], place: Place) {
  for (const key of Object.keys(options)) {
    if (options[key] === undefined || Object.hasOwn(rules, key)) continue
    const known = Object.keys(rules).filter((name) => !rules[name]?.advice)
    const meant = known.find((name) => name.toLowerCase() === key.toLowerCase())
    const hint = meant ? `Did you mean "${meant}"?` : `The options are: ${known.join(', ') || 'none'}`
    refuse(inside(place, key), `is unknown. ${hint}`)
  }
  for (const [key, rule] of Object.entries(rules)) {
    if (options[key] !== undefined) check(options[key], rule, inside(place, key))
    else if (rule.required || requiredKeys.includes(key)) {
      refuse(inside(place, key), `is required, and must be ${rule.expects}`)
    }
  }
}

function isFiniteNumber(value: unknown): value is number {
  return Number.isFinite(value)
}

function isJson(value: unknown): boolean {
  try {
    return JSON.stringify(value) !== undefined
  } catch {
    return false
  }
}

export const anything: Rule = { expects: 'given', accepts: () => true }
export const string: Rule = { expects: 'a string', accepts: (value) => typeof value === 'string' }
export const text: Rule = {
  expects: 'a non-blank string',
  accepts: (value) => typeof value === 'string' && value.trim() !== '',
}
export const boolean: Rule = { expects: 'true or false', accepts: (value) => typeof value === 'boolean' }
export const object: Rule = { expects: 'an object', accepts: isObject }
export const json: Rule = { expects: 'a value that JSON can hold', accepts: isJson }
export const number: Rule = { expects: 'a finite number', accepts: isFiniteNumber }
export const nonNegative: Rule = {
  expects: 'a number of 0 or more',
  accepts: (value) => isFiniteNumber(value) && value >= 0,
}
export const positive: Rule = { expects: 'a positive number', accepts: (value) => isFiniteNumber(value) && value > 0 }
export const positiveInteger: Rule = {
  expects: 'a positive integer',
  accepts: (value) => positive.accepts(value) && Number.isInteger(value),
}
export const count: Rule = {
  expects: 'an integer of 0 or more',
  accepts: (value) => nonNegative.accepts(value) && Number.isInteger(value),
}
const callable: Rule = { expects: 'a function', accepts: (value) => typeof value === 'function' }

export { callable as function }

export function oneOf(...values: unknown[]): Rule {
  return {
    expects: values.map((value) => JSON.stringify(value)).join(' or '),
    accepts: (value) => values.includes(value),
  }
}

/** `label` is how the message names the class, article included: "a Model". */
export function instanceOf(type: abstract new (...args: never[]) => unknown, label: string): Rule {
  return { expects: label, accepts: (value) => value instanceof type }
}

/** Goes by shape, so that the check bundles no class. */
export function withMethods(label: string, ...names: string[]): Rule {
  return { expects: label, accepts: (value) => isObject(value) && names.every((name) => callable.accepts(value[name])) }
}

export function listOf(rule: Rule): Rule {
  return {
    expects: 'an array',
    accepts: Array.isArray,
    descend(list: unknown[], place) {
      for (const [index, item] of list.entries()) check(item, rule, { ...place, path: `${place.path}[${index}]` })
    },
  }
}

/** An object with any keys, whose values all follow one rule. */
export function recordOf(rule: Rule): Rule {
  return {
    ...object,
    descend(record: Record<string, unknown>, place) {
      for (const [key, item] of Object.entries(record)) if (item !== undefined) check(item, rule, inside(place, key))
    },
  }
}

/** An object with these keys and no others. */
export function shape(rules: Rules, requiredKeys: readonly string[] = []): Rule {
  return { ...object, descend: (value: Record<string, unknown>, place) => checkKeys(value, rules, requiredKeys, place) }
}

/** The first rule that accepts the value's kind also checks its contents. */
export function either(...rules: Rule[]): Rule {
  return {
    expects: rules.map((rule) => rule.expects).join(' or '),
    secret: rules.some((rule) => rule.secret),
    accepts: (value) => rules.some((rule) => rule.accepts(value)),
    descend: (value, place) => rules.find((rule) => rule.accepts(value))?.descend?.(value, place),
  }
}

/** Neither the value nor anything inside it is ever shown. */
export function secret(rule: Rule): Rule {
  return { ...rule, secret: true }
}

/** An option that Belay cannot honour. `advice` says what to pass instead. */
export function refused(advice: string): Rule {
  return { ...anything, advice }
}

export function required(rule: Rule): Rule {
  return { ...rule, required: true }
}
