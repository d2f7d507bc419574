// Providers hand out signatures and ids as metadata on a reply's parts, and want them back as options on the same parts.
import type { Item, ProviderData } from './specification.js'

/** What is stored of one part, in the `replay` list of the reply's provenance. */
export interface PartRecord {
  type: 'text' | 'reasoning' | 'tool-call' | 'file'
  /** Of its text; 0 for none. It shows up an edit, which a provider that is sent only the part's id would never see. */
  checksum: number
  metadata?: ProviderData
}

export function checksumOf(text: string): number {
  let sum = text.length
  for (const character of text) {
    const code = character.codePointAt(0) ?? 0
    // A lone surrogate is sent as U+FFFD.
    sum = (Math.imul(sum, 31) + (code >> 11 === 0x1b ? 0xfffd : code)) | 0
  }
  return text ? sum || 1 : 0
}

/** A reply's parts with their metadata. If the reply has been edited since, none of that holds, and reasoning goes. */
export function replayed(parts: Item[], records: PartRecord[]): Item[] {
  const restored: Item[] = []
  let next = 0
  for (const { type, checksum, metadata } of records) {
    // Reasoning that is all metadata has no block in the message.
    const part = type === 'reasoning' && checksum === 0 ? { type, text: '' } : parts[next++]
    // An image that the provider does not take back has become a note.
    if (type === 'file' && part?.type === 'text') {
      restored.push(part)
      continue
    }
    const text = typeof part?.text === 'string' ? part.text : ''
    if (part?.type !== type || checksumOf(text) !== checksum) return parts.filter((part) => part.type !== 'reasoning')
    restored.push(metadata ? { ...part, providerOptions: { ...metadata, ...part.providerOptions } } : part)
  }
  return [...restored, ...parts.slice(next)]
}
