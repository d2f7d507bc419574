// Which thread is shown. The address holds its id, so that each tab has its own and a reload keeps it.
import { Chat } from './chat.js'
import { showProblem } from './problem.js'

/** The session in which the playground kept its one chat, before it had threads. */
const FIRST_SESSION = 'playground'

export class Navigation extends EventTarget {
  /** The id of the thread that is shown. It has a `change` event. */
  id
  /** A promise of its `Chat`. */
  chat
  #threads
  #shown
  #isListed = false

  constructor(threads) {
    super()
    this.#threads = threads
    threads.subscribe(() => this.#leaveIfRemoved())
    addEventListener('hashchange', () => this.#go(() => this.#find(location.hash.slice(1))))
    this.#go(() => this.#find(location.hash.slice(1)))
  }

  open(id) {
    if (id !== this.id || !this.#shown) this.#go(() => id)
  }

  /** A thread in which nothing has been said serves again. */
  openNew() {
    const unused = this.#list().find(({ title, status }) => !title && status === 'idle')
    this.#go(() => unused?.id ?? this.#threads.create())
  }

  #list = () => this.#threads.getSnapshot().threads

  /** The wanted thread if it opens, or else the newest, or else a new one. */
  async #find(wanted) {
    const opens = (id) => id && this.#threads.open(id).then(Boolean, () => false)
    if (await opens(wanted)) return wanted
    await this.#threads.refresh()
    for (const id of [this.#list()[0]?.id, FIRST_SESSION]) if (await opens(id)) return id
    return this.#threads.create()
  }

  #go(findId) {
    this.#shown?.hide()
    this.#shown = undefined
    this.#isListed = false
    const opening = (async () => {
      const id = await findId()
      const chat = new Chat(await this.#threads.open(id))
      // The person may have gone on to another meanwhile.
      if (opening === this.chat) this.#show(id, chat)
      return chat
    })()
    this.chat = opening
    opening.catch((error) => showProblem('The chat could not be opened', error))
  }

  #show(id, chat) {
    this.id = id
    this.#shown = chat
    history.replaceState(null, '', `#${id}`)
    chat.show()
    this.#leaveIfRemoved()
    this.dispatchEvent(new Event('change'))
  }

  #leaveIfRemoved() {
    if (!this.#shown) return
    const wasListed = this.#isListed
    this.#isListed = this.#list().some(({ id }) => id === this.id)
    if (wasListed && !this.#isListed) this.#go(() => this.#find())
  }
}
