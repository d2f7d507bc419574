// Draws the messages that wait for their turn.
import { giveBack } from './composer.js'
import { button, byId, element, setChildren } from './dom.js'
import { textOf } from './parts.js'

const LABELS = { steer: 'Steering', queue: 'Queued' }

export class Queue {
  #store
  #rows = new Map()

  constructor(store) {
    this.#store = store
    byId('send-waiting').onclick = () => {
      store.resume()
      byId('prompt').focus()
    }
  }

  show({ queued, status }) {
    this.#rows = new Map(queued.map((input) => [input.id, this.#rows.get(input.id) ?? this.#row(input)]))
    setChildren(byId('queue').firstElementChild, [...this.#rows.values()])
    byId('queue').hidden = queued.length === 0
    // A stop leaves them waiting.
    byId('send-waiting').hidden = status.type !== 'idle'
  }

  #row({ id, kind, parts }) {
    const text = textOf(parts)
    const takeBack = () => {
      if (!this.#store.getSnapshot().queued.some((input) => input.id === id)) return
      this.#store.unqueue(id)
      giveBack(text)
    }
    const words = element('span', { title: text }, text)
    return element('li', {}, element('strong', {}, LABELS[kind]), words, button('Take back', takeBack, 'quiet'))
  }
}
