/** Shows an agent's events as a conversation. Everything is added as text, never as markup. */
export class Transcript {
  #log
  /** The reply that is streaming. It is not an answer until the model has finished it. */
  #draft
  #toolEntries = new Map()

  constructor(log) {
    this.#log = log
  }

  clear() {
    this.#log.replaceChildren()
  }

  showPrompt(text) {
    this.#add('user', { text })
    this.#scrollToEnd()
  }

  showEvent(event) {
    this.#following(() => {
      switch (event.type) {
        case 'modelStreamUpdateEvent':
          return this.#extendDraft(event.event.delta)
        case 'modelMessageEvent':
          return this.#finishDraft()
        case 'modelRetryEvent':
          return this.#showRetry(event)
        case 'beforeToolCallEvent':
          return this.#showToolCall(event.toolUse)
        case 'toolResultEvent':
          return this.#showToolResult(event.result)
        case 'agentResultEvent':
          return this.#showEnding(event.result)
      }
    })
  }

  showFailure(error) {
    this.#following(() => this.#cutShort('failure', { title: error.name, text: error.message }))
  }

  #extendDraft(delta) {
    if (delta?.type !== 'textDelta') return
    this.#draft ??= this.#add('assistant', {})
    this.#draft.append(delta.text)
  }

  #finishDraft() {
    this.#draft = undefined
  }

  #showRetry({ attempt, delayMs, error, discard }) {
    const lines = error ? [`${error.name}: ${error.message}`] : []
    if (discard && this.#draft) {
      this.#draft.remove()
      lines.push('The half answer was discarded.')
    }
    this.#finishDraft()
    const title = `Attempt ${attempt} failed. Retrying after ${(delayMs / 1000).toFixed(1)} s`
    this.#add('retry', { title, text: lines.join('\n') })
  }

  #showToolCall({ toolUseId, name, input }) {
    this.#toolEntries.set(toolUseId, this.#add('tool', { title: `${name}(${JSON.stringify(input)})` }))
  }

  #showToolResult({ toolUseId, status, content }) {
    const entry = this.#toolEntries.get(toolUseId)
    this.#toolEntries.delete(toolUseId)
    entry.dataset.status = status
    entry.append(element('span', content.map((block) => block.text).join('\n')))
  }

  #showEnding({ stopReason }) {
    if (stopReason === 'endTurn') return
    this.#cutShort('stopped', { title: stopReason === 'cancelled' ? 'Stopped' : `Stopped: ${stopReason}` })
  }

  #cutShort(kind, content) {
    this.#draft?.classList.add('unfinished')
    this.#draft?.append('… (unfinished)')
    this.#finishDraft()
    this.#add(kind, content)
  }

  #add(kind, { title, text = '' }) {
    const entry = element('div', ...(title ? [element('strong', title)] : []), text)
    entry.className = `entry ${kind}`
    this.#log.append(entry)
    return entry
  }

  /** Keeps the newest text in view, unless the reader has scrolled up. */
  #following(change) {
    const { scrollHeight, scrollTop, clientHeight } = this.#log.parentElement
    change()
    if (scrollHeight - scrollTop - clientHeight < 40) this.#scrollToEnd()
  }

  #scrollToEnd() {
    this.#log.parentElement.scrollTop = this.#log.parentElement.scrollHeight
  }
}

function element(tag, ...children) {
  const node = document.createElement(tag)
  node.append(...children)
  return node
}
