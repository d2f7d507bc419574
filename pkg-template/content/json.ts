import { JsonValidationError, toError } from '../base/errors.js'

/** Anything that JSON can hold. */
export type JSONValue = string | number | boolean | null | { [key: string]: JSONValue } | JSONValue[]

/** A JSON Schema, draft 7. */
export type JSONSchema = { [Keyword in keyof SchemaKeywords]?: SchemaKeywords[Keyword] | undefined }

type SchemaType = 'string' | 'number' | 'integer' | 'boolean' | 'object' | 'array' | 'null'
type Subschema = JSONSchema | boolean

interface SchemaKeywords
  extends Record<'$id' | '$ref' | '$schema' | '$comment' | 'title' | 'description' | 'format' | 'pattern', string>,
    Record<'contentMediaType' | 'contentEncoding', string>,
    Record<'minimum' | 'maximum' | 'exclusiveMinimum' | 'exclusiveMaximum' | 'multipleOf', number>,
    Record<`${'min' | 'max'}${'Length' | 'Items' | 'Properties'}`, number>,
    Record<'uniqueItems' | 'readOnly' | 'writeOnly', boolean>,
    Record<'const' | 'default' | 'examples', JSONValue> {
  type: SchemaType | readonly SchemaType[]
  enum: readonly JSONValue[]
  required: readonly string[]
  properties: { [name: string]: Subschema }
  patternProperties: { [pattern: string]: Subschema }
  additionalProperties: Subschema
  propertyNames: Subschema
  dependencies: { [name: string]: Subschema | readonly string[] }
  items: Subschema | readonly Subschema[]
  additionalItems: Subschema
  contains: Subschema
  allOf: readonly Subschema[]
  anyOf: readonly Subschema[]
  oneOf: readonly Subschema[]
  not: Subschema
  if: Subschema
  then: Subschema
  else: Subschema
  $defs: { [name: string]: Subschema }
  definitions: { [name: string]: Subschema }
}

/** `T` as JSON holds it, with base64 text in place of bytes. */
export type Serialized<T> = T extends Uint8Array ? string : { [Key in keyof T]: Serialized<T[Key]> }

/** `T` with either bytes or base64 text wherever it has bytes. */
export type MaybeSerialized<T> = T extends Uint8Array ? T | string : { [Key in keyof T]: MaybeSerialized<T[Key]> }

/** A deep copy by way of JSON: dates become text, and functions inside objects are dropped. */
export function copyJson(value: unknown, label = 'value'): JSONValue {
  return JSON.parse(stringify(value, label))
}

/** A deep copy that refuses what JSON would silently drop, and says where it is. */
export function copyJsonStrictly(value: unknown, label: string): JSONValue {
  const paths = new Map<unknown, string>()
  function refuseLoss(this: unknown, key: string, item: unknown): unknown {
    const parent = paths.get(this)
    const path = parent === undefined ? label : Array.isArray(this) ? `${parent}[${key}]` : `${parent}.${key}`
    if (item === undefined) throw new JsonValidationError(`${path} is undefined, which JSON cannot hold`)
    if (typeof item === 'function' || typeof item === 'symbol') {
      throw new JsonValidationError(`${path} is a ${typeof item}, which JSON cannot hold`)
    }
    if (typeof item === 'object') paths.set(item, path)
    return item
  }
  return JSON.parse(stringify(value, label, refuseLoss))
}

function stringify(value: unknown, label: string, replacer?: (key: string, item: unknown) => unknown): string {
  try {
    const text = JSON.stringify(value, replacer)
    if (text === undefined) throw new TypeError(`JSON cannot hold a value of type ${typeof value}`)
    return text
  } catch (error) {
    if (error instanceof JsonValidationError) throw error
    throw new JsonValidationError(`Unable to serialize ${label}: ${toError(error).message}`)
  }
}

type Defined<T> = { [Key in keyof T]?: Exclude<T[Key], undefined> }

/** The named fields of `source`, leaving out those that are undefined. */
export function definedFields<T extends object, Key extends keyof T>(source: T, ...keys: Key[]): Defined<Pick<T, Key>> {
  const fields: Partial<T> = {}
  for (const key of keys) if (source[key] !== undefined) fields[key] = source[key]
  return fields as Defined<Pick<T, Key>>
}

/** @internal */
export function isSameJson(first: JSONValue, second: JSONValue): boolean {
  return JSON.stringify(first) === JSON.stringify(second)
}
