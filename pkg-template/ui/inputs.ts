import type { Agent } from '../agent/agent.js'
import type { Message } from '../content/message.js'
import type { Conversation } from './conversation.js'
import type { QueuedInput } from './types.js'
import type { Unsent } from './view.js'

export interface Waiting {
  kind: QueuedInput['kind']
  message: Message
}

/** What a person has typed in this tab. It is on screen at once, and is handed on when the tab has the lock. */
export class Inputs {
  unsent: readonly Unsent[] = []
  #waiting: readonly Waiting[] = []
  readonly #withdrawn = new Set<string>()
  /** Resolves when the session has all the steering that was handed on. */
  #stored = Promise.resolve()
  readonly #agent: Agent
  readonly #conversation: Conversation

  constructor(agent: Agent, conversation: Conversation) {
    this.#agent = agent
    this.#conversation = conversation
  }

  /** Whether anything is still to be handed on. */
  get areHeld(): boolean {
    return this.#waiting.length + this.unsent.length + this.#withdrawn.size > 0
  }

  /** All that waits for its turn, wherever it is kept. */
  waiting(steering = this.#agent.runScope.steering.waiting): Waiting[] {
    const { transcript } = this.#conversation
    const all = new Map<string, Waiting>()
    for (const message of steering) all.set(message.trackingId, { kind: 'steer', message })
    for (const message of transcript.queued.values()) all.set(message.trackingId, { kind: 'queue', message })
    for (const held of this.#waiting) all.set(held.message.trackingId, held)
    for (const id of this.#withdrawn) all.delete(id)
    const waiting = [...all.values()].filter(({ message }) => !transcript.holderOf(message.trackingId))
    return [...waiting.filter(({ kind }) => kind === 'steer'), ...waiting.filter(({ kind }) => kind === 'queue')]
  }

  /** Shows input as pending, in place of an earlier showing of it. */
  show(input: Unsent): void {
    this.unsent = [...this.unsent.filter(({ id }) => id !== input.id), { ...input, status: 'pending' }]
  }

  /** Its run has ended without the lock. */
  cut(status: 'stopped' | 'failed'): void {
    this.unsent = this.unsent.map((input) => (input.status === 'pending' ? { ...input, status } : input))
  }

  take({ id }: Unsent): void {
    this.unsent = this.unsent.filter((input) => input.id !== id)
  }

  /** Ends the branch that is shown with it. */
  file({ replaces: _, ...input }: Unsent): void {
    this.take(input)
    this.#conversation.make({ add: { ...input, parent: this.#conversation.transcript.leaf.entry.id } })
  }

  hold(waiting: Waiting, isFirst = false): void {
    this.#waiting = isFirst ? [waiting, ...this.#waiting] : [...this.#waiting, waiting]
  }

  /** False if it is not held here. */
  release(id: string): boolean {
    const { length } = this.#waiting
    this.#waiting = this.#waiting.filter(({ message }) => message.trackingId !== id)
    return this.#waiting.length < length
  }

  /** It leaves the screen at once, and its queue when the tab has the lock. */
  withdraw(id: string): void {
    this.release(id)
    this.#withdrawn.add(id)
  }

  /** Call it with the lock. While a prompt is pending, what was typed after it stays here, so that it stays behind it. */
  handOn(): Promise<void> {
    const { transcript } = this.#conversation
    const { steering, journal } = this.#agent.runScope
    const { waiting } = steering
    const stored: unknown[] = [this.#stored]
    for (const id of this.#withdrawn) {
      if (transcript.queued.has(id)) this.#conversation.make({ unqueue: id })
      // If the storage fails, the next step stores it.
      if (steering.withdraw(id)) stored.push(journal?.storeSteering().catch(() => {}))
    }
    this.#withdrawn.clear()
    const last = this.unsent.at(-1) ?? transcript.leaf.entry
    const isPromptPending = last.status === 'pending' && last.message.role === 'user'
    for (const { kind, message } of isPromptPending ? [] : this.#waiting) {
      const id = message.trackingId
      this.release(id)
      // Another tab may have taken it already.
      if (transcript.holderOf(id) || steering.waiting.some(({ trackingId }) => trackingId === id)) continue
      stored.push(kind === 'steer' ? this.#agent.steer([message]) : this.#conversation.make({ queue: message }))
    }
    // Other tabs show what a plain session has only after a new step.
    if (steering.waiting !== waiting) this.#conversation.make({ open: transcript.isOpen })
    if (stored.length > 1) this.#stored = Promise.all(stored).then(() => {})
    return this.#stored
  }

  /** Call it with the lock. */
  fileCut(): void {
    for (const input of this.unsent) if (input.status !== 'pending') this.file(input)
  }
}
