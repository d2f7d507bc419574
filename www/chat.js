// Draws one thread, for as long as it is the one that is shown.
import { getAgentStore } from 'belay-agents/ui'
import { Approvals } from './approvals.js'
import { isOccupied, showComposer } from './composer.js'
import { byId, element, setText } from './dom.js'
import { Queue } from './queue.js'
import { followEnd, keepAtEnd } from './scroll.js'
import { Status } from './status.js'
import { savedNotes } from './tools.js'
import { Transcript } from './transcript.js'

const inspector = byId('inspector')

export class Chat {
  #views
  #unsubscribe

  constructor(agent) {
    this.agent = agent
    this.store = getAgentStore(agent)
  }

  show() {
    inspector.agent = this.agent
    this.#views = [Transcript, Approvals, Status, Queue].map((View) => new View(this.store))
    this.#unsubscribe = this.store.subscribe(() => this.#draw())
    followEnd()
    this.#draw()
  }

  /** Its run goes on. */
  hide() {
    this.#unsubscribe()
    for (const id of ['transcript', 'approvals', 'status', 'usage']) byId(id).replaceChildren()
    for (const id of ['welcome', 'queue', 'stop', 'notes']) byId(id).hidden = true
    byId('status').dataset.type = 'loading'
  }

  say(text, { steers } = {}) {
    const { getSnapshot, send, steer, queue } = this.store
    followEnd()
    if (!isOccupied(getSnapshot())) return send(text)
    return steers ? steer(text) : queue(text)
  }

  #draw() {
    const state = this.store.getSnapshot()
    byId('welcome').hidden = state.messages.length > 0 || state.status.type === 'loading'
    for (const view of this.#views) view.show(state, failedAttempts())
    showComposer(state)
    showUsage(state.usage)
    showNotes(savedNotes(this.agent))
    for (const test of byId('tests').children) test.ariaDisabled = isOccupied(state)
    keepAtEnd()
  }
}

function failedAttempts() {
  const steps = inspector.recorder.runs.at(-1)?.steps ?? []
  return steps.filter(({ kind, outcome }) => kind === 'attempt' && outcome === 'error').length
}

function showUsage({ inputTokens, outputTokens, totalTokens }) {
  const [input, output] = [inputTokens, outputTokens].map((count) => count.toLocaleString('en'))
  setText(byId('usage'), totalTokens > 0 ? `Tokens: ${input} in, ${output} out` : '')
}

function showNotes(notes) {
  const list = byId('notes').querySelector('ol')
  byId('notes').hidden = notes.length === 0
  if (list.textContent !== notes.join('')) list.replaceChildren(...notes.map((note) => element('li', {}, note)))
}
