// Changes as plain data, for a storage or another tab.
import { Message, type MessageData } from '../../content/message.js'
import { jsonForm } from '../../content/written-history.js'
import type { Change, Entry } from './changes.js'

const MESSAGE_FIELDS = ['message', 'results', 'finished', 'shown'] as const

/** `write` gives what stands for a medium's bytes. */
export function encodeChange(change: Change, write: (bytes: Uint8Array) => unknown): object {
  return mapMessages(change, (message) => jsonForm(message, write) as Message)
}

/** `read` gives the bytes that `write` was given. */
export function decodeChange(data: object, read: (written: unknown) => Uint8Array): Change {
  return mapMessages(data as Change, (message) =>
    Message.fromJSON({ ...message, content: message.content.map((block) => withBytes(block, read)) } as MessageData),
  )
}

function mapMessages(change: Change, map: (message: Message) => Message): Change {
  const mapEntry = <T extends Partial<Entry>>(given: T): T => {
    const entry: Partial<Entry> = { ...given }
    const { before, output, window } = entry
    for (const field of MESSAGE_FIELDS) {
      if (entry[field]) entry[field] = map(entry[field])
    }
    if (output) entry.output = { json: output.json }
    if (before) entry.before = before.map(map)
    if (window)
      entry.window = { ...window, head: window.head.map((item) => (typeof item === 'string' ? item : map(item))) }
    return entry as T
  }
  if ('add' in change) return { add: mapEntry(change.add) }
  if ('step' in change) return { step: mapEntry(change.step) }
  if ('set' in change) return { set: mapEntry(change.set) }
  return 'queue' in change ? { queue: map(change.queue) } : change
}

/** A block's data has one key, which names its kind. Media have a source, and a tool's result may hold media. */
function withBytes(block: object, read: (written: unknown) => Uint8Array): object {
  if ('text' in block) return block
  const [kind, data] = Object.entries(block)[0] ?? []
  if (kind === 'toolResult') {
    return { toolResult: { ...data, content: data.content.map((inner: object) => withBytes(inner, read)) } }
  }
  const isMedium = ['image', 'document', 'video', 'audio'].includes(kind as string) && data.source.bytes !== undefined
  return isMedium ? { [kind as string]: { ...data, source: { bytes: read(data.source.bytes) } } } : block
}
