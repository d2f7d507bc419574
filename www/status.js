// What comes under the last message: what the run is doing.
import { button, byId, element, seconds, setChildren } from './dom.js'
import { ProgressView } from './progress.js'

export class Status {
  #store
  #shown
  #endsWithTools
  #progress = new ProgressView()

  constructor(store) {
    this.#store = store
  }

  /** `failures` counts the attempts that have failed in this run. */
  show({ status, messages }, failures) {
    const last = messages.at(-1)
    const endsWithTools = status.type === 'idle' && last?.status === 'complete' && last.parts.at(-1)?.type === 'tool'
    if (status === this.#shown && endsWithTools === this.#endsWithTools) return
    this.#shown = status
    this.#endsWithTools = endsWithTools
    byId('status').dataset.type = status.type
    setChildren(byId('status'), [this.#describe(status, failures)].filter(Boolean))
  }

  #describe(status, failures) {
    switch (status.type) {
      case 'streaming':
        if (status.progress) return this.#progress.show(status.progress)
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
          'It was cut off, as by a reload or a closed tab.',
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
        return ending(status.result?.stopReason, this.#endsWithTools, failures)
    }
  }

  /** A button that goes away when it is pressed, and so hands on its focus. */
  #action(label, act) {
    const onclick = () => {
      act()
      byId('prompt').focus()
    }
    return button(label, onclick)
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

function ending(stopReason, endsWithTools, failures) {
  // An empty reply to the results of tools is no message.
  if (endsWithTools && (stopReason ?? 'endTurn') === 'endTurn')
    return element('p', { className: 'caption' }, stopReason ? 'The model’s reply was empty.' : 'No reply followed.')
  if (!stopReason || stopReason === 'cancelled') return undefined
  if (stopReason !== 'endTurn')
    return callout('waiting', ['The reply ended early'], `The reason given is ${stopReason}.`)
  if (failures === 0) return undefined
  return element('p', { className: 'recovered' }, `Recovered from ${failures} failed attempt${failures > 1 ? 's' : ''}`)
}
