// `postMessage` alone would drop classes and the fields of errors, and throw on a function or a framework's proxy.
import { ModelError } from '../../models/errors.js'
import { CLASSES, type ClassName, classNameOf } from './classes.js'

/** A key in a list is that of `Symbol.for`. */
type Field = [key: string | [string], value: unknown, isEnumerable: boolean]
type Packed =
  unknown[] | { native: unknown } | { href: string } | { className: ClassName; fields: Field[]; isRetryable?: boolean }

/** A form of any value that can be posted. What cannot cross, such as a function, becomes undefined. */
export function pack(value: unknown, seen = new Map<object, Packed>()): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') return undefined
  if (typeof value !== 'object' || !value) return value
  // An error is the last entry of its own `retryHistory`.
  if (seen.has(value)) return seen.get(value)
  if (Array.isArray(value)) {
    const items: unknown[] = []
    seen.set(value, items)
    for (const item of value) items.push(pack(item, seen))
    return items
  }
  if (value instanceof URL) return { href: value.href }
  const tag = Object.prototype.toString.call(value)
  if (tag !== '[object Object]' && tag !== '[object Error]') return { native: cloneable(value) }
  const fields: Field[] = []
  const packed = {
    className: classNameOf(value),
    fields,
    ...(value instanceof ModelError && { isRetryable: value.isRetryable }),
  }
  seen.set(value, packed)
  for (const key of keysOf(value, packed.className)) {
    const name = typeof key === 'string' ? key : Symbol.keyFor(key)
    if (name === undefined) continue
    const isEnumerable = Object.prototype.propertyIsEnumerable.call(value, key)
    fields.push([name === key ? name : [name], pack(Reflect.get(value, key), seen), isEnumerable])
  }
  return packed
}

export function unpack(data: unknown, seen = new Map<object, unknown>()): unknown {
  if (typeof data !== 'object' || !data) return data
  if (seen.has(data)) return seen.get(data)
  const packed = data as Packed
  if ('native' in packed) return packed.native
  if ('href' in packed) return new URL(packed.href)
  if (Array.isArray(packed)) {
    const items: unknown[] = []
    seen.set(packed, items)
    for (const item of packed) items.push(unpack(item, seen))
    return items
  }
  const made = blank(CLASSES[packed.className], packed.isRetryable)
  seen.set(packed, made)
  for (const [key, value, enumerable] of packed.fields) {
    const property = { value: unpack(value, seen), enumerable, writable: true, configurable: true }
    Object.defineProperty(made, typeof key === 'string' ? key : Symbol.for(key[0]), property)
  }
  return made
}

function keysOf(value: object, className: ClassName): Iterable<string | symbol> {
  if (className === 'Object') return Object.keys(value)
  // Engines and subclasses keep some of an error's fields on its prototype.
  return new Set([...Reflect.ownKeys(value), ...(value instanceof Error ? ['name', 'message', 'stack'] : [])])
}

/** An instance with no fields. A `ModelError` would otherwise ask the wasm whether it is retryable. */
function blank(type: (typeof CLASSES)[ClassName], isRetryable: boolean | undefined): object {
  if (isRetryable !== undefined) return Reflect.construct(ModelError, ['', { isRetryable }], type)
  return type === Error || type.prototype instanceof Error
    ? Reflect.construct(Error, [], type)
    : Object.create(type.prototype)
}

/** For what the platform has made: bytes, a file, a date, a map. */
function cloneable(value: object): unknown {
  if (ArrayBuffer.isView(value) || value instanceof Blob) return value
  try {
    return structuredClone(value)
  } catch {
    return undefined
  }
}
