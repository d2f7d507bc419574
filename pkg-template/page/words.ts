import type { PageReader } from './outline/reader.js'

/** For comparing a model's words with the page's. */
export function plain(text: string): string {
  return text.replace(/\s+/g, ' ').trim().toLowerCase()
}

export function nameFor(element: Element, reader: PageReader): string {
  const { role, name } = reader.describe(element)
  return `the ${role === 'generic' ? 'element' : role}${name && ` ${JSON.stringify(name)}`}`
}
