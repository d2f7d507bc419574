// Draws the store's messages. A view belongs to a place, not an id, so that an arrow keeps the focus when it switches.
import { byId, setChildren } from './dom.js'
import { MessageView } from './message.js'

export class Transcript {
  #store
  #views = []

  constructor(store) {
    this.#store = store
  }

  show({ messages, reply, busy }) {
    const shown = reply ? [...messages, reply] : messages
    this.#views = shown.map((message, index) => {
      const known = this.#views[index]
      const view = known?.role === message.role ? known : new MessageView(this.#store, message.role)
      const next = shown[index + 1]
      view.show(message, { busy, endsTurn: next ? next.role === 'user' : !busy })
      return view
    })
    setChildren(
      byId('transcript'),
      this.#views.map(({ node }) => node),
    )
    // Screen readers then read a reply once, and not word by word.
    byId('transcript').ariaBusy = busy
  }
}
