// Content is checked as it is built, so that a mistake is reported where it was made and never enters a history.

import { decodeBase64 } from '../base/base64.js'
import * as is from '../base/options.js'

export function invalid(path: string, expected: string, value: unknown): TypeError {
  return new TypeError(`Invalid content: ${path} must be ${expected}, but got ${is.describe(value)}`)
}

export function field<T>(path: string, value: T, rule: is.Rule): T {
  if (value === undefined || !rule.accepts(value)) throw invalid(path, rule.expects, value)
  return value
}

export function list<T>(path: string, value: T[]): T[] {
  if (!Array.isArray(value)) throw invalid(path, 'an array', value)
  return value
}

/** Copies to `block` those of the optional text fields that `data` has. */
export function copyTexts<T>(path: string, data: T, block: object, ...keys: (keyof T & string)[]): void {
  for (const key of keys) {
    if (data[key] !== undefined) Object.assign(block, { [key]: field(`${path}.${key}`, data[key], is.string) })
  }
}

export function toBytes(path: string, value: unknown): Uint8Array {
  if (value instanceof Uint8Array) return value
  if (value instanceof ArrayBuffer) return new Uint8Array(value)
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
  try {
    if (typeof value === 'string') return decodeBase64(value)
  } catch {
    // Reported below, with the field's name.
  }
  throw invalid(path, 'a Uint8Array or base64 text', value)
}
