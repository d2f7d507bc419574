// Draws the store's messages. They are immutable, so whatever is the same object as last time is skipped.
import { byId, element, setChildren, setText } from './dom.js'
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

const CAPTIONS = {
  assistant: { stopped: 'Stopped', failed: 'Unfinished' },
  user: { stopped: 'Not sent', failed: 'Not sent' },
}

/** For each kind of part, a function that makes its `node`, and a `show` that fills it. */
const PART_VIEWS = {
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

class MessageView {
  #message
  #parts = []
  #caption = element('p', { className: 'caption' })

  constructor({ role }) {
    this.node = element('article', { className: role, ariaLabel: role === 'user' ? 'You' : 'Agent' })
  }

  show(message) {
    if (message === this.#message) return
    this.#message = message
    const { role, status, parts } = message
    this.#parts = parts.map((part, index) => {
      const known = this.#parts[index]
      const view = known?.part.type === part.type ? known : PART_VIEWS[part.type](role)
      if (view.part !== part) view.show(part)
      return { ...view, part }
    })
    this.node.dataset.status = status
    setText(this.#caption, CAPTIONS[role][status] ?? '')
    setChildren(this.node, [...this.#parts.map(({ node }) => node), this.#caption])
  }
}

export class Transcript {
  #views = new Map()

  show({ messages, reply, busy }) {
    const views = new Map()
    for (const message of reply ? [...messages, reply] : messages) {
      const view = this.#views.get(message.id) ?? new MessageView(message)
      view.show(message)
      views.set(message.id, view)
    }
    this.#views = views
    setChildren(
      byId('transcript'),
      Array.from(views.values(), ({ node }) => node),
    )
    // Screen readers then read a reply once, and not word by word.
    byId('transcript').ariaBusy = busy
  }
}
