// Draws one message, with the buttons that go back to it. Whatever is the same object as last time is skipped.
import { byId, element, iconButton, setChildren, setText } from './dom.js'
import { editor } from './editor.js'
import { PART_VIEWS, textOf } from './parts.js'
import { attempt } from './problem.js'

const CAPTIONS = {
  assistant: { stopped: 'Stopped', failed: 'Unfinished' },
  user: { stopped: 'Not sent', failed: 'Not sent' },
}

export class MessageView {
  #store
  #message
  #place = {}
  #parts = []
  #editor
  #caption = element('p', { className: 'caption' })
  #actions = element('div', { className: 'message-actions' })
  #previous = iconButton('previous', 'Previous version', () => this.#switch(-1))
  #position = element('span', { ariaLive: 'polite' })
  #next = iconButton('next', 'Next version', () => this.#switch(1))
  #redo

  constructor(store, role) {
    this.#store = store
    this.role = role
    this.node = element('article', { className: role, ariaLabel: role === 'user' ? 'You' : 'Agent' })
    this.#redo =
      role === 'user'
        ? iconButton('edit', 'Edit', () => this.#edit())
        : iconButton('again', 'Regenerate', () => this.#regenerate())
    for (const arrow of [this.#previous, this.#next]) arrow.dataset.repeats = ''
  }

  /** `endsTurn` is false for a reply that another follows. */
  show(message, { busy, endsTurn }) {
    if (message === this.#message && busy === this.#place.busy && endsTurn === this.#place.endsTurn) return
    if (message.id !== this.#message?.id) this.#editor = undefined
    this.#message = message
    this.#place = { busy, endsTurn }
    this.#parts = message.parts.map((part, index) => {
      const known = this.#parts[index]
      const view = known?.part.type === part.type ? known : PART_VIEWS[part.type](this.role)
      if (view.part !== part) view.show(part)
      return { ...view, part }
    })
    this.node.dataset.status = message.status
    setText(this.#caption, captionOf(message))
    this.#showActions()
    this.#layOut()
  }

  #layOut() {
    const content = [...this.#parts.map(({ node }) => node), this.#caption, this.#actions]
    setChildren(this.node, this.#editor ? [this.#editor] : content)
  }

  #showActions() {
    const { id, siblings, status } = this.#message
    const { busy, endsTurn } = this.#place
    const index = siblings.indexOf(id)
    setText(this.#position, `${index + 1} / ${siblings.length}`)
    // Not `disabled`, which would drop the focus.
    this.#previous.ariaDisabled = busy || index === 0
    this.#next.ariaDisabled = busy || index === siblings.length - 1
    this.#redo.ariaDisabled = busy
    const arrows = siblings.length > 1 ? [this.#previous, this.#position, this.#next] : []
    const canRedo = this.role === 'user' || (endsTurn && status !== 'pending')
    setChildren(this.#actions, canRedo ? [...arrows, this.#redo] : arrows)
  }

  #switch(step) {
    const { id, siblings } = this.#message
    const other = siblings[siblings.indexOf(id) + step]
    if (other && !this.#place.busy) attempt('That version could not be shown', () => this.#store.switchBranch(other))
  }

  #regenerate() {
    if (this.#place.busy) return
    attempt('The reply could not be asked for again', () => this.#store.regenerate(this.#message.id))
    byId('prompt').focus()
  }

  #edit() {
    if (this.#place.busy) return
    const close = (focused) => {
      this.#editor = undefined
      this.#layOut()
      focused.focus()
    }
    this.#editor = editor({
      label: 'Edited message',
      text: textOf(this.#message.parts),
      saveLabel: 'Save and send',
      onCancel: () => close(this.#redo),
      onSave: (text) =>
        attempt('The edit could not be sent', () => {
          if (this.#place.busy) throw new Error('Wait for this run to end, or stop it.')
          close(byId('prompt'))
          return this.#store.edit(this.#message.id, text)
        }),
    })
    this.#layOut()
    this.#editor.elements[0].focus()
  }
}

function captionOf({ role, status, parts }) {
  const isSilent = parts.every(({ type, text }) => type === 'reasoning' || text?.trim() === '')
  if (role === 'assistant' && status === 'complete' && isSilent) return 'The model’s reply was empty.'
  return CAPTIONS[role][status] ?? ''
}
