import { isObject } from '../base/options.js'
import { invalid } from './fields.js'

/** The block classes allowed in some place, by the key that wraps each one's JSON form. */
export type BlockClasses<Block> = Record<string, { new (data: never): Block; fromJSON(data: never): Block }>

/** Turns a block, in any form that users hold it, into an instance of one of `classes`. */
export function readBlock<Block>(value: unknown, classes: BlockClasses<Block>, what: string): Block {
  if (!isObject(value)) throw invalid(what, 'an object such as { text: "…" }', value)
  const tag = typeof value.type === 'string' && value.type.endsWith('Block') ? value.type.slice(0, -5) : undefined
  const keys = tag ? [tag] : Object.keys(value).filter((key) => value[key] !== undefined)
  const [kind, secondKind] = keys.filter((key) => Object.hasOwn(classes, key))
  const type = kind && !secondKind && classes[kind]
  if (!type) {
    const allowed = Object.keys(classes).join(', ')
    throw new TypeError(
      `Invalid content: ${what} must have one key of ${allowed}, but has ${keys.join(', ') || 'none'}`,
    )
  }
  if (value instanceof type) return value
  // An instance that went through `structuredClone` has kept its tag and fields, and lost its class.
  const needsWrapping = tag && tag !== 'text' && tag !== 'json'
  return type.fromJSON((needsWrapping ? { [tag]: value } : value) as never)
}
