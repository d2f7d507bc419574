// A thread as one JSON file. docs/stored-formats.md describes it.
import { decodeBase64, encodeBase64 } from '../../base/base64.js'
import { StorageError, toError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import { Records } from '../../session/records.js'
import type { Entry } from '../../storage/bulk.js'
import type { Storage } from '../../storage/storage.js'
import { TranscriptLog } from '../stored/log.js'
import type { Activity } from './records.js'
import { activityOfSession, layoutsIn } from './stored-session.js'
import { oneLine } from './title.js'
import type { ThreadStatus } from './types.js'

const FORMAT = 'belay-thread'
const VERSION = 1

/** A little under the longest string that browsers can hold. */
const LARGEST_MB = 500

/** An empty, `.` or `..` part, also as a URL spells it, or a character that no path should have. */
const UNSAFE_KEY = /(^|\/)(\.|%2e){0,2}(\/|$)|[\\\p{Cc}]/iu

export interface ThreadFile {
  activity: Activity
  /** The session's keys, without its folder. */
  entries: Entry[]
}

export function writeThreadFile({ title, updatedAt }: Activity, entries: Entry[]): string {
  const keys = Object.fromEntries(entries.map(([key, data]) => [key, encodeValue(data)]))
  return `${JSON.stringify({ format: FORMAT, version: VERSION, title, updatedAt, keys }, null, 2)}\n`
}

/** Checks all of the file, so that nothing need be stored to find out what is wrong with it. */
export async function readThreadFile(file: string | Blob): Promise<ThreadFile> {
  if (typeof file !== 'string' && typeof file?.text !== 'function') {
    throw new TypeError(`import: expected a File, a Blob or the text of one, but got ${is.describe(file)}`)
  }
  try {
    if ((file as Blob).size > LARGEST_MB * 1e6) throw new Error(`it is larger than ${LARGEST_MB} MB`)
    return await parse(typeof file === 'string' ? file : await file.text())
  } catch (cause) {
    const { name } = file as File
    throw new StorageError(`Could not import ${name ? `"${name}"` : 'the file'}: ${toError(cause).message}`, { cause })
  }
}

async function parse(text: string): Promise<ThreadFile> {
  const file = parseJson(text.trim(), 'it')
  if (!is.isObject(file) || file.format !== FORMAT) throw new Error(`it is not an exported thread ("${FORMAT}")`)
  const { version, title, updatedAt, keys } = file
  if (version !== VERSION) {
    const found = Number(version) > VERSION ? 'a newer version of Belay wrote it: ' : ''
    throw new Error(`${found}its version is ${is.describe(version)}, and this one reads version ${VERSION}`)
  }
  if (typeof title !== 'string' || typeof updatedAt !== 'number' || !is.isObject(keys)) {
    throw new Error('its "title", "updatedAt" or "keys" is missing or damaged')
  }
  const values = new Map(Object.entries(keys).map(([key, value]) => [key, decodeValue(key, value)]))
  const status = await openSession(values)
  // A time to come would keep the thread at the top of the list.
  const activity = { title: oneLine(title), updatedAt: Math.max(0, Math.min(updatedAt, Date.now())), status }
  return { activity, entries: [...values] }
}

/** Opens the session and its transcripts as their thread would, and throws where that would fail. */
async function openSession(values: Map<string, Uint8Array>): Promise<ThreadStatus> {
  const storage = {
    read: async (key: string) => values.get(key) ?? null,
    list: async (prefix: string) => [...values.keys()].filter((key) => key.startsWith(prefix)).sort(),
  } as Storage
  for (const { folder } of await layoutsIn(storage, '')) {
    await new TranscriptLog({ storage, folder, records: () => new Records(storage) }, (call) => call).readAll()
  }
  return (await activityOfSession(storage, ''))?.status ?? 'idle'
}

function encodeValue(data: Uint8Array): string | { base64: string } {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(data)
  } catch {
    return { base64: encodeBase64(data) }
  }
}

function decodeValue(key: string, value: unknown): Uint8Array {
  const name = `its key ${JSON.stringify(key.slice(0, 200))}`
  if (UNSAFE_KEY.test(key)) throw new Error(`${name} is not a path inside the thread`)
  if (typeof value === 'string') {
    if (key.endsWith('.json')) parseJson(value, name)
    return new TextEncoder().encode(value)
  }
  const base64 = is.isObject(value) && value.base64
  if (typeof base64 === 'string' && /^[\w+/]*=*$/.test(base64)) return decodeBase64(base64)
  throw new Error(`${name} holds neither text nor base64`)
}

/** The parser's own message is left out, since it quotes the file, which could be one of secrets. */
function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new Error(`${name} is not JSON in UTF-8, or is cut short`)
  }
}
