// Lets one JSON Schema both describe and check a ready-made part's input, so that none of them needs Zod.
import { isObject } from '../base/options.js'
import type { StandardSchema } from '../contract/schema.js'

/** The keywords that are checked. */
export interface Shape {
  type: string | string[]
  description?: string
  enum?: string[]
  minimum?: number
  exclusiveMinimum?: number
  maximum?: number
  maxLength?: number
  items?: Shape
  properties?: Record<string, Shape>
  required?: string[]
  additionalProperties?: Shape | false
}

type Issue = { path: string[]; message: string }

export function objectOf(properties: Record<string, Shape>, ...required: string[]): Shape {
  return { type: 'object', properties, ...(required.length > 0 && { required }), additionalProperties: false }
}

/** `complain` says what is wrong with a value of the right shape, if anything is. */
export function schemaOf<T>(shape: Shape, complain?: (value: T) => string | false): StandardSchema<T> {
  return {
    '~standard': {
      vendor: 'belay',
      jsonSchema: { input: () => structuredClone(shape) },
      validate(given) {
        const issues: Issue[] = []
        const value = read(given, shape, [], issues) as T
        const message = issues.length === 0 && complain?.(value)
        if (message) issues.push({ path: [], message })
        return issues.length > 0 ? { issues } : { value }
      },
    },
  }
}

/** Keys that the shape lacks are dropped, and so are the nulls that models write for what they leave out. */
function read(value: unknown, shape: Shape, path: string[], issues: Issue[]): unknown {
  const expected = unmet(value, shape)
  if (expected) return void issues.push({ path, message: `Expected ${expected}` })
  const { items, properties = {}, required = [], additionalProperties: rest } = shape
  if (items) return (value as unknown[]).map((item, index) => read(item, items, [...path, String(index)], issues))
  if (!isObject(value)) return value
  const given = Object.keys(value).filter((key) => value[key] !== null && value[key] !== undefined)
  return Object.fromEntries(
    [...new Set([...given, ...required])].flatMap((key) => {
      const inner = Object.hasOwn(properties, key) ? properties[key] : rest
      return inner ? [[key, read(value[key], inner, [...path, key], issues)]] : []
    }),
  )
}

function unmet(value: unknown, shape: Shape): string | undefined {
  const types = [shape.type].flat()
  const { minimum, exclusiveMinimum, maximum, maxLength } = shape
  if (!types.some((type) => hasType(value, type))) return types.join(' or ')
  if (shape.enum?.includes(value as string) === false) return `one of ${shape.enum.join(', ')}`
  if (minimum !== undefined && (value as number) < minimum) return `at least ${minimum}`
  if (exclusiveMinimum !== undefined && (value as number) <= exclusiveMinimum) return `more than ${exclusiveMinimum}`
  if (maximum !== undefined && (value as number) > maximum) return `at most ${maximum}`
  if (maxLength !== undefined && (value as string).length > maxLength) return `at most ${maxLength} characters`
  return undefined
}

function hasType(value: unknown, type: string): boolean {
  if (type === 'object') return isObject(value)
  if (type === 'array') return Array.isArray(value)
  if (type === 'integer') return Number.isInteger(value)
  return type === 'number' ? Number.isFinite(value) : typeof value === type
}
