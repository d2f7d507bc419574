// One thread in the list, and what can be done with it.
import { button, byId, element, iconButton, setChildren, setText } from './dom.js'
import { editor } from './editor.js'
import { attempt } from './problem.js'

const STATUS = {
  streaming: 'Working',
  retrying: 'Retrying',
  offline: 'Offline',
  paused: 'Needs approval',
  unfinished: 'Unfinished',
  failed: 'Failed',
}

const WHEN = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

export class ThreadRow {
  node = element('li')
  #threads
  #thread
  #title = element('span', { className: 'title' })
  #note = element('span', { className: 'note' })
  #link
  #toggle = iconButton('more', 'Options', () => this.#layOut(this.#toggle.ariaExpanded !== 'true'))
  #menu = element(
    'div',
    { className: 'menu' },
    button('Rename', () => this.#rename(), 'quiet'),
    button('Export', () => this.#export(), 'quiet'),
    button('Remove', () => this.#remove(), 'quiet'),
  )

  constructor(threads, onOpen) {
    this.#threads = threads
    this.#link = element('button', { type: 'button', className: 'open', onclick: onOpen }, this.#title, this.#note)
    this.#layOut(false)
  }

  show(thread, isCurrent) {
    this.#link.ariaCurrent = isCurrent
    if (thread === this.#thread) return
    this.#thread = thread
    this.node.dataset.status = thread.status
    this.#link.title = this.#name
    this.#toggle.ariaLabel = `Options for ${this.#name}`
    setText(this.#title, this.#name)
    setText(this.#note, STATUS[thread.status] ?? WHEN.format(thread.updatedAt))
  }

  get #name() {
    return this.#thread.title || 'Untitled'
  }

  #layOut(hasMenu) {
    this.#toggle.ariaExpanded = hasMenu
    setChildren(this.node, [this.#link, this.#toggle, ...(hasMenu ? [this.#menu] : [])])
  }

  #closeMenu() {
    this.#layOut(false)
    this.#toggle.focus()
  }

  #rename() {
    const form = editor({
      label: 'Title',
      text: this.#thread.title,
      saveLabel: 'Save',
      onCancel: () => this.#closeMenu(),
      onSave: (title) =>
        attempt('The chat could not be renamed', async () => {
          await this.#threads.rename(this.#thread.id, title)
          this.#closeMenu()
        }),
    })
    setChildren(this.node, [form])
    form.elements[0].focus()
    form.elements[0].select()
  }

  #export() {
    this.#closeMenu()
    attempt('The chat could not be exported', async () => {
      const file = new Blob([await this.#threads.export(this.#thread.id)], { type: 'application/json' })
      const href = URL.createObjectURL(file)
      element('a', { href, download: `${this.#name}.json` }).click()
      URL.revokeObjectURL(href)
    })
  }

  #remove() {
    this.#closeMenu()
    setText(byId('removal-text'), `“${this.#name}” will be deleted, with all its branches.`)
    byId('confirm-removal').onclick = () =>
      attempt('The chat could not be removed', async () => {
        await this.#threads.remove(this.#thread.id)
        byId('prompt').focus()
      })
    byId('removal').showModal()
  }
}
