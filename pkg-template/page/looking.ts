// The tools that change nothing, and so never ask.
import { TextBlock } from '../content/blocks.js'
import type { Tool } from '../contract/tool.js'
import { CHANGES, OUTLINE } from './latest-outline.js'
import type { PageReader, Snapshot } from './outline/reader.js'
import { parentOf } from './outline/tree.js'
import { settle, waitUntil } from './settle.js'
import { pageTool } from './specs.js'
import { plain } from './words.js'

const TRAITS = { idempotent: true } as const

export function lookingTools(reader: PageReader): Tool[] {
  return [
    pageTool<{ from?: string }>('page_read', TRAITS, ({ from }) => OUTLINE + reader.read(from)),

    pageTool<{ ref?: string; direction?: string }>(
      'page_scroll',
      TRAITS,
      async ({ ref, direction }, { cancelSignal }) => {
        const element = ref ? reader.find(ref) : undefined
        const before = reader.snapshot()
        let words = 'Done.'
        if (element && !direction) element.scrollIntoView({ block: 'center', behavior: 'instant' })
        else if (!scrollAround(element, direction === 'up' ? -1 : 1)) words = 'It scrolls no further.'
        await settle(reader, cancelSignal, element)
        return report(words, reader, before)
      },
    ),

    pageTool<{ text?: string; seconds?: number }>('page_wait', TRAITS, async ({ text, seconds }, { cancelSignal }) => {
      const before = reader.snapshot()
      const wanted = plain(text ?? '')
      const isShown = () => wanted && plain(reader.text()).includes(wanted)
      const hasCome = await waitUntil(isShown, (seconds ?? (wanted ? 10 : 1)) * 1000, cancelSignal)
      if (wanted && !hasCome) throw new Error('The page does not show that text yet.')
      return report('Done.', reader, before)
    }),
  ]
}

/** A result that says what was done, and what has changed since `before`. */
export function report(words: string, reader: PageReader, before: Snapshot): TextBlock[] {
  return [
    new TextBlock(words),
    new TextBlock(view(() => reader.changes(before), CHANGES) || 'Nothing has changed yet.'),
  ]
}

/** What was done stays a success even if the page can no longer be read, as when `root` has gone. */
export function view(read: () => string, heading: string): string {
  try {
    const text = read()
    return text && heading + text
  } catch (error) {
    return (error as Error).message
  }
}

/** Moves the nearest thing that can move by most of its height, and gives whether any could. */
function scrollAround(element: Element | undefined, sign: number): boolean {
  // Many apps scroll an area in the middle, and not the document.
  let area: Element | null | undefined = element ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2)
  for (; area; area = parentOf(area)) {
    const { scrollTop, clientHeight } = area
    area.scrollBy({ top: sign * 0.8 * Math.min(clientHeight, innerHeight), behavior: 'instant' })
    if (area.scrollTop !== scrollTop) return true
  }
  return false
}
