import type { Message } from '../../content/message.js'

/** In characters as a reader counts them, with the ellipsis. */
const LONGEST_TITLE = 60

/** How much of a prompt is looked at. It holds a title of the longest emoji. */
const LONGEST_READ = 2000

const MEDIA_NAMES: Record<string, string> = { imageBlock: 'Image', videoBlock: 'Video', audioBlock: 'Audio' }

export function textOf({ content }: Message): string {
  return content
    .flatMap((block) => {
      if (block.type === 'guardContentBlock') return block.text?.text ?? []
      return block.type === 'textBlock' ? block.text : []
    })
    .join('\n')
}

/** The start of its text, or else what its files are called. */
export function titleOf(prompt: Message): string {
  const files = prompt.content.flatMap((block) =>
    block.type === 'documentBlock' ? block.name : (MEDIA_NAMES[block.type] ?? []),
  )
  return shorten(oneLine(textOf(prompt)) || oneLine([...new Set(files)].join(', ')))
}

export function oneLine(text: string): string {
  return text
    .replace(/[\s\p{Cc}\u200b]+/gu, ' ')
    .trim()
    .slice(0, LONGEST_READ)
}

/** Cuts between words, unless that would lose a third of the title, as in a script without spaces. */
function shorten(line: string): string {
  const characters = Array.from(new Intl.Segmenter().segment(line), ({ segment }) => segment)
  if (characters.length <= LONGEST_TITLE) return line
  const space = characters.lastIndexOf(' ', LONGEST_TITLE - 1)
  return `${characters.slice(0, space > (LONGEST_TITLE * 2) / 3 ? space : LONGEST_TITLE - 1).join('')}…`
}
