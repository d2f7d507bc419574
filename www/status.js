// What comes under the last message: the approvals that are open, and what the run is doing.
import { byId, element, seconds, setChildren } from './dom.js'

const button = (label, onclick, className = '') => element('button', { type: 'button', onclick, className }, label)

export class Status {
  #store
  #shown
  #prompts = new Map()

  constructor(store) {
    this.#store = store
  }

  /** `failures` counts the attempts that have failed in this run. */
  show({ approvals, reply, status }, failures) {
    this.#showApprovals(approvals, reply)
    if (status === this.#shown) return
    this.#shown = status
    byId('status').dataset.type = status.type
    setChildren(byId('status'), [this.#describe(status, failures)].filter(Boolean))
  }

  /** A failure that is no run's. It stays until the status changes. */
  showProblem(title, error) {
    setChildren(byId('status'), [callout('failure', [title], error.message)])
  }

  #showApprovals(approvals, reply) {
    const isNew = approvals.some(({ id }) => !this.#prompts.has(id))
    const prompts = approvals.map((approval) => [
      approval.id,
      this.#prompts.get(approval.id) ?? this.#ask(approval, reply),
    ])
    this.#prompts = new Map(prompts)
    setChildren(byId('approvals'), [...this.#prompts.values()])
    // The question takes the focus and not its button, so that a stray Enter approves nothing.
    if (isNew && !byId('prompt').value) byId('approvals').firstElementChild.focus()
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
        this.#action('Approve', () => this.#store.approve(id), 'primary'),
        this.#action('Deny', () => this.#store.deny(id)),
      ),
    )
  }

  #describe(status, failures) {
    switch (status.type) {
      case 'streaming':
        return element('span', { className: 'pulse', role: 'img', ariaLabel: 'Working' })
      case 'retrying':
        return callout(
          'waiting',
          [`Attempt ${status.attempt} failed. Trying again`, countdown(status)],
          status.error?.message,
        )
      case 'offline':
        return callout('waiting', ['You are offline'], 'The run goes on as soon as the connection is back.')
      case 'unfinished':
        return callout(
          'waiting',
          ['This run has not finished'],
          'It was cut off, or is going on in another tab.',
          this.#action('Resume', this.#store.resume),
        )
      case 'failed': {
        const { name, diagnosis, message } = status.error
        return callout(
          'failure',
          [diagnosis ? `${name}: ${diagnosis}` : name],
          message,
          this.#action('Try again', this.#store.retry),
        )
      }
      case 'idle':
        return ending(status.result?.stopReason, failures)
    }
  }

  /** A button that goes away when it is pressed, and so hands on its focus. */
  #action(label, act, className) {
    const onclick = () => {
      act()
      byId('prompt').focus()
    }
    return button(label, onclick, className)
  }
}

function callout(kind, title, text, action) {
  const words = element('div', {}, element('strong', {}, ...title), text)
  return element('div', { className: `callout ${kind}` }, words, action)
}

function countdown({ nextTryAt }) {
  const node = element('span', { ariaHidden: true })
  const tick = () => {
    node.textContent = ` in ${seconds(Math.max(0, nextTryAt - Date.now()))}`
    requestAnimationFrame(() => node.isConnected && tick())
  }
  tick()
  return node
}

function ending(stopReason, failures) {
  if (!stopReason || stopReason === 'cancelled') return undefined
  if (stopReason !== 'endTurn')
    return callout('waiting', ['The reply ended early'], `The reason given is ${stopReason}.`)
  if (failures === 0) return undefined
  return element('p', { className: 'recovered' }, `Recovered from ${failures} failed attempt${failures > 1 ? 's' : ''}`)
}
