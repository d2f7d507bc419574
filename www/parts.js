// Draws the parts of a message.
import { element, setText } from './dom.js'
import { showMarkdown } from './markdown.js'

const TOOL_STATUS = {
  pending: 'Waiting',
  paused: 'Needs approval',
  running: 'Running',
  success: 'Done',
  error: 'Failed',
  denied: 'Denied',
  abandoned: 'No result',
}

/** For each kind of part, a function that makes its `node`, and a `show` that fills it. */
export const PART_VIEWS = {
  text(role) {
    const node = element('div', { className: role === 'user' ? 'text' : 'text markdown' })
    return { node, show: ({ text }) => (role === 'user' ? setText(node, text) : showMarkdown(node, text)) }
  },

  reasoning() {
    const body = element('p')
    const node = element('details', { className: 'reasoning' }, element('summary', {}, 'Reasoning'), body)
    return { node, show: ({ text }) => setText(body, text) }
  },

  tool() {
    const node = element('div', { className: 'tool' })
    const show = ({ name, input, status, result }) => {
      node.dataset.status = status
      const badge = element('span', { className: 'badge' }, TOOL_STATUS[status])
      const given = JSON.stringify(input ?? {})
      const output =
        status === 'denied' ? '' : result?.content.map((block) => block.text ?? JSON.stringify(block)).join('\n')
      node.replaceChildren(
        element('p', { className: 'head' }, element('strong', {}, name), badge),
        element('p', { className: 'input' }, given !== '{}' && given),
        element('p', { className: 'output' }, output),
      )
    }
    return { node, show }
  },

  block() {
    const node = element('p', { className: 'text' })
    const wording = (block) =>
      block.type === 'citationsBlock' ? block.content.map(({ text }) => text).join('') : `(${block.type})`
    return { node, show: ({ block }) => setText(node, wording(block)) }
  },
}

/** The words among some parts. */
export const textOf = (parts) => parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n')
