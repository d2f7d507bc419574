// Takes keys out of a text, or out of any value at any depth. Rust decides what in a text gives a key away.
import { rust } from '../runtime/wasm.js'

/** Where a connection's secrets are. With none, what follows a label such as `Bearer` is still masked. */
export interface Secrets {
  /** Each member is a secret, whatever its name. */
  credentials?: object | undefined
  /** A record, a list of pairs or `Headers`. Those whose names suggest a secret count. */
  headers?: object | undefined
  /** So do such parameters of its query, and its password. */
  url?: string | URL | undefined
  /** And such members of this, at any depth. */
  options?: object | undefined
  /** Leaves what merely looks like a key, as a tool's data may. */
  onlyKnown?: boolean
}

type Member = [key: PropertyKey, value: unknown]

/**
 * `value` without the secrets. What holds none is kept as it is. An error is mended in place, so that it stays the
 * error that was thrown. Any other object may still be in use, as a request's headers are, so a plain copy replaces it.
 */
export function redact<T>(value: T, secrets: Secrets): T {
  const known = encodeSecrets(secrets)
  const root = [value]
  // Loops over collections that grow as they are read, so that neither a cycle nor any depth overflows the stack.
  const found = new Map<unknown, { members: Member[]; holders: object[] }>([[root, { members: [], holders: [] }]])
  const leaking = new Set<object>()
  for (const [holder, node] of found as Map<object, { members: Member[] }>) {
    const clean = <Item>(item: Item): Item => {
      const redacted = typeof item === 'string' ? rust().redactText(known, item) : undefined
      if (redacted !== undefined) leaking.add(holder)
      if (typeof item === 'object' && item !== null) {
        if (!found.has(item)) found.set(item, { members: [], holders: [] })
        found.get(item)?.holders.push(holder)
      }
      return (redacted ?? item) as Item
    }
    node.members = membersOf(holder).map(([key, item]) => [isList(holder) ? key : clean(key), clean(item)])
  }

  const mended = new Map<unknown, object>()
  for (const object of leaking) {
    mended.set(object, standInFor(object))
    for (const holder of found.get(object)?.holders ?? []) leaking.add(holder)
  }
  for (const [object, standIn] of mended) {
    for (const [key, item] of found.get(object)?.members ?? []) {
      const enumerable = !(object instanceof Error) || Object.prototype.propertyIsEnumerable.call(object, key)
      const member = { value: mended.get(item) ?? item, enumerable, writable: true, configurable: true }
      Reflect.defineProperty(standIn, key, member)
    }
  }
  return ((mended.get(root) ?? root) as [T])[0]
}

/** The form that Rust takes. */
export function encodeSecrets({ headers = {}, ...rest }: Secrets): string {
  const pairs = Symbol.iterator in headers ? (headers as Iterable<[string, unknown]>) : Object.entries(headers)
  return JSON.stringify({ ...rest, headers: Object.fromEntries(pairs) })
}

function isList(object: object): object is Iterable<unknown> {
  return Array.isArray(object) || [Map, Set, Headers, URLSearchParams].some((type) => object instanceof type)
}

/** What a logger or a debugger would show of an object. */
function membersOf(object: object): Member[] {
  if (ArrayBuffer.isView(object)) return []
  if (isList(object)) return Object.entries([...object])
  if (object instanceof URL) return [['href', object.href]]
  if (object instanceof Request || object instanceof Response) return read(object, ['url', 'status', 'headers'])
  const shown = Reflect.ownKeys(object).filter((key) => {
    const { enumerable, get } = Reflect.getOwnPropertyDescriptor(object, key) ?? {}
    return enumerable || !get
  })
  // Some engines keep these behind getters.
  return read(object, object instanceof Error ? [...new Set(['name', 'message', 'stack', ...shown])] : shown)
}

function read(object: object, keys: PropertyKey[]): Member[] {
  return keys.flatMap((key): Member[] => {
    try {
      return [[key, Reflect.get(object, key)]]
    } catch {
      return [] // A getter that throws shows nothing.
    }
  })
}

function standInFor(object: object): object {
  if (!(object instanceof Error)) return isList(object) ? [] : {}
  const isFixed = (key: PropertyKey) => !Reflect.getOwnPropertyDescriptor(object, key)?.configurable
  return Object.isExtensible(object) && !Reflect.ownKeys(object).some(isFixed) ? object : new Error()
}
