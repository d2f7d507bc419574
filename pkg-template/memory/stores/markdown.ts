// A memory as a Markdown file, named after its first line.
import { fingerprint } from '../../search/keyword-index.js'

const LONGEST_NAME = 50

const linesOf = (text: string) => text.trim().split(/\r?\n/)

export function headingOf(text: string): string {
  return (text.trim().split('\n', 1)[0] as string).replace(/^#+\s*/, '').trim()
}

export function pathOf(text: string): string {
  const heading = headingOf(text).normalize().toLowerCase()
  const words = heading.replace(/[^\p{L}\p{M}\p{N}\s-]/gu, '').replace(/[\s-]+/g, '-')
  const name = [...words].slice(0, LONGEST_NAME).join('').replace(/^-|-$/g, '')
  return `${name || `entry-${fingerprint(heading)}`}.md`
}

/** The file with what it lacks of `added`, or nothing if it has it all. Two first lines can give one name. */
export function merged(file: string, added: string): string | undefined {
  const known = new Set(linesOf(file).map((line) => line.trim()))
  const isSameHeading = headingOf(file).toLowerCase() === headingOf(added).toLowerCase()
  const lines = linesOf(added).slice(isSameHeading ? 1 : 0)
  const isKnown = (line: string) => !line.trim() || known.has(line.trim())
  if (lines.every(isKnown)) return undefined
  // Only a list's items stand alone: any other line, such as a code fence, may belong with the new ones.
  const fresh = lines.filter((line) => !(/^[-*] /.test(line) && isKnown(line)))
  return [file.trimEnd(), ...fresh].join('\n')
}
