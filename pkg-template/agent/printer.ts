import type { AgentStreamEvent } from '../contract/events.js'
import type { ModelStreamEvent } from '../models/stream-events.js'

/** Shows a run as it happens: on standard output in Node, and on the console elsewhere. */
export class Printer {
  #toolCount = 0
  /** Where the cursor is in a block of reasoning, whose lines are indented. */
  #reasoning: 'outside' | 'lineStart' | 'midLine' = 'outside'

  print(event: AgentStreamEvent): void {
    const text = this.#render(event)
    if (!text) return
    const { process } = globalThis as { process?: { stdout?: { write(text: string): void } } }
    if (process?.stdout) process.stdout.write(text)
    else console.log(text)
  }

  #render(event: AgentStreamEvent): string {
    switch (event.type) {
      case 'modelStreamUpdateEvent':
        return this.#renderModel(event.event)
      case 'modelRetryEvent':
        this.#reasoning = 'outside'
        return `\n↻ Attempt ${event.attempt} dropped, trying again\n`
      case 'beforeToolsEvent':
        return event.cancel ? '\n🚫 All tools denied\n' : ''
      case 'beforeToolCallEvent': {
        const title = `Tool #${++this.#toolCount}: ${event.toolUse.name}`
        return event.cancel ? `\n🚫 ${title} (denied)\n` : `\n🔧 ${title}\n`
      }
      case 'toolResultEvent':
        return event.result.status === 'success' ? '✓ Tool completed\n' : '✗ Tool failed\n'
      case 'agentResultEvent':
        return '\n'
      default:
        return ''
    }
  }

  #renderModel(event: ModelStreamEvent): string {
    switch (event.type) {
      case 'modelContentBlockStartEvent':
        return event.start ? `\n  ⏳ ${event.start.name}\n` : ''
      case 'modelContentBlockDeltaEvent':
        if (event.delta.type === 'textDelta') return event.delta.text
        return event.delta.type === 'reasoningContentDelta' ? this.#renderReasoning(event.delta.text) : ''
      case 'modelContentBlockStopEvent': {
        const ending = this.#reasoning === 'midLine' ? '\n' : ''
        this.#reasoning = 'outside'
        return ending
      }
      default:
        return ''
    }
  }

  #renderReasoning(text: string | undefined): string {
    if (!text) return ''
    const heading = this.#reasoning === 'outside' ? '\n💭 Reasoning:\n' : ''
    const indented = text.replace(this.#reasoning === 'midLine' ? /\n(?=[^\n])/g : /(^|\n)(?=[^\n])/g, '$&   ')
    this.#reasoning = text.endsWith('\n') ? 'lineStart' : 'midLine'
    return heading + indented
  }
}
