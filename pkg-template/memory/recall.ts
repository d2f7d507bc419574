// What is searched for before a model call, and how the model is shown what was found.
import type { MessageData } from '../content/message.js'
import { isUserTurn } from './injection.js'
import type { MemoryEntry } from './types.js'

export function textOf({ content }: MessageData): string {
  return content
    .flatMap((block) => ('text' in block ? block.text : []))
    .join('\n')
    .trim()
}

export function defaultQuery({ messages }: { messages: MessageData[] }): string | undefined {
  const latest = (isUserTurn(messages) ? messages : messages.filter(({ role }) => role === 'assistant')).at(-1)
  return latest && textOf(latest)
}

export function defaultFormat({ entries }: { entries: MemoryEntry[] }): string {
  const lines = entries.map(({ content, storeName = '' }) => {
    const source = asText(storeName).replaceAll('"', '&quot;')
    return `<entry source="${source}">${asText(content)}</entry>`
  })
  return ['<memory>', ...lines, '</memory>'].join('\n')
}

function asText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}
