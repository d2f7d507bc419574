// Asks the questions that a run has stopped for.
import { button, byId, element, setChildren } from './dom.js'

/** How long the buttons rest after a click. A double tap counts as two single clicks on some phones. */
const REST_MS = 500

const container = byId('approvals')

export class Approvals {
  #store
  #cards = new Map()

  constructor(store) {
    this.#store = store
  }

  show({ approvals, reply }) {
    const isNew = approvals.some(({ id }) => !this.#cards.has(id))
    const cards = approvals.map((approval) => [approval.id, this.#cards.get(approval.id) ?? this.#ask(approval, reply)])
    this.#cards = new Map(cards)
    setChildren(container, [...this.#cards.values()])
    // The question takes the focus and not its button, so that a stray Enter approves nothing.
    const isTyping = byId('prompt').value || document.activeElement.closest('.editor, dialog')
    if (isNew && !isTyping) container.firstElementChild.focus()
  }

  #ask({ id, reason, toolUseId }, reply) {
    const call = reply?.parts.find((part) => part.type === 'tool' && part.toolUseId === toolUseId)
    const question = call ? `Let the agent run ${call.name}?` : String(reason)
    return element(
      'div',
      { className: 'callout approval', role: 'group', ariaLabel: 'Approval', tabIndex: -1 },
      element('div', {}, element('strong', {}, question), call && element('code', {}, JSON.stringify(call.input))),
      element(
        'div',
        { className: 'actions' },
        button('Approve', (event) => this.#answer(event, id, this.#store.approve), 'primary'),
        button('Deny', (event) => this.#answer(event, id, this.#store.deny)),
      ),
    )
  }

  #answer({ detail: clicks }, id, give) {
    give(id)
    const [, next = byId('prompt')] = [...this.#cards].find(([other]) => other !== id) ?? []
    next.focus()
    if (clicks === 0) return
    container.disabled = true
    setTimeout(() => (container.disabled = false), REST_MS)
  }
}
