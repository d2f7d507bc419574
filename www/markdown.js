// A model's text as Markdown. HTML in it stays text, and an image becomes a link, so nothing is loaded unasked.
import DOMPurify from 'dompurify'
import MarkdownIt from 'markdown-it'

const SANITISE = {
  ALLOWED_TAGS: 'p br hr h1 h2 h3 h4 h5 h6 a em strong s code pre blockquote ul ol li table thead tbody tr th td'.split(
    ' ',
  ),
  ALLOWED_ATTR: ['href', 'start'],
  RETURN_DOM_FRAGMENT: true,
}

const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true })
markdown.renderer.rules.image = (tokens, index) => {
  const { escapeHtml } = markdown.utils
  const image = tokens[index]
  return `<a href="${escapeHtml(image.attrGet('src'))}">Image: ${escapeHtml(image.content)}</a>`
}

/** The HTML of each top-level block that a container shows. */
const shownBlocks = new WeakMap()

/** Redraws only from the first block that has changed, which while text streams is the last. */
export function showMarkdown(container, text) {
  const shown = shownBlocks.get(container) ?? []
  const blocks = blocksOf(text)
  let kept = 0
  while (kept < blocks.length && blocks[kept] === shown[kept]) kept++
  while (container.children.length > kept) container.lastElementChild.remove()
  for (const html of blocks.slice(kept)) {
    const block = DOMPurify.sanitize(html, SANITISE).firstElementChild
    for (const link of block.querySelectorAll('a')) Object.assign(link, { target: '_blank', rel: 'noreferrer' })
    container.append(block)
  }
  shownBlocks.set(container, blocks)
}

function blocksOf(text) {
  const tokens = markdown.parse(text, {})
  const blocks = []
  let start = 0
  for (const [index, { level, nesting }] of tokens.entries()) {
    if (level > 0 || nesting > 0) continue
    blocks.push(markdown.renderer.render(tokens.slice(start, index + 1), markdown.options, {}))
    start = index + 1
  }
  return blocks
}
