// Keeps a thread's row up to date with the runs of its agent, whoever starts them.

import type { Agent } from '../../agent/agent.js'
import type { Message } from '../../content/message.js'
import { isPrompt } from '../../content/message-kinds.js'
import type { AgentStreamEvent } from '../../contract/events.js'
import type { Release } from '../../session/lock.js'
import type { Follower } from '../../state/follower.js'
import { type ThreadList, warn } from './list.js'
import type { Activity } from './records.js'
import { statusAt } from './stored-session.js'
import { oneLine, textOf, titleOf } from './title.js'
import type { ThreadStatus, ThreadsConfig } from './types.js'

let lastTime = 0

/** Each is later than the one before, so that changes within a millisecond keep their order. */
export function now(): number {
  lastTime = Math.max(Date.now(), lastTime + 1)
  return lastTime
}

export class ThreadFollower implements Follower<AgentStreamEvent> {
  readonly #id: string
  readonly #agent: Agent
  readonly #list: ThreadList
  readonly #generate: ThreadsConfig['title']
  /** Set while this tab runs the thread, and has its lock. */
  #activity: Activity | undefined
  #saved: Promise<unknown> = Promise.resolve()
  #lock: Promise<Release> | undefined
  /** The prompt that the title was made from. */
  #prompt: Message | undefined

  constructor(id: string, agent: Agent, list: ThreadList, generate: ThreadsConfig['title']) {
    this.#id = id
    this.#agent = agent
    this.#list = list
    this.#generate = generate
  }

  async begin(): Promise<void> {
    const lock = this.#list.lock(this.#id)
    this.#lock = lock
    await lock
    const { activity, removed } = await this.#list.read(this.#id)
    if (removed) throw new Error('This conversation has been deleted.')
    // A stop does not wait for the lock or the read.
    if (this.#lock !== lock) return
    this.#activity = { title: activity?.title ?? '', updatedAt: now(), status: 'streaming' }
    this.#save({})
  }

  show(event: AgentStreamEvent): void {
    if (event.type === 'modelRetryEvent') this.#setStatus(event.offline ? 'offline' : 'retrying')
    else if (event.type === 'beforeModelCallEvent') {
      this.#setStatus('streaming')
      // Another tab, or this one before a reload, may have made the title.
      this.#prompt ??= this.#agent.messages.slice(-1).find((last) => titleOf(last) === this.#activity?.title)
    } else if (event.type === 'afterModelCallEvent' && event.stopData?.redaction) this.#redact()
    else if (event.type === 'messageAddedEvent' && this.#activity?.title === '' && isPrompt(event.message)) {
      this.#prompt = event.message
      this.#save({ title: titleOf(event.message) })
      this.#generateTitle(event.message).catch((error) => warn(this.#id, error))
    }
  }

  async end(error: Error | undefined): Promise<void> {
    this.#save({ updatedAt: now(), status: error ? 'failed' : statusAt(this.#agent.runScope.checkpoint) })
    await this.#saved
  }

  release(error: Error | undefined): void {
    // The session's last save comes after `end`.
    if (error) this.#setStatus('failed')
    Promise.all([this.#lock, this.#saved])
      .then(([unlock]) => unlock?.())
      // `begin` has reported a lock that was refused.
      .catch(() => {})
    this.#activity = this.#lock = undefined
  }

  rest(status: ThreadStatus): void {
    const [id, list, time] = [this.#id, this.#list, now()]
    const update = async () => {
      const { activity, removed } = await list.read(id)
      // A run may have had the lock first.
      const isStale = activity && !removed && activity.status !== status && activity.updatedAt < time
      if (isStale) await list.saveActivity(id, { ...activity, status })
    }
    list.withLock(id, update).catch((error) => warn(id, error))
  }

  #setStatus(status: ThreadStatus): void {
    if (status !== this.#activity?.status) this.#save({ status })
  }

  /** Changes that wait together share one write. */
  #save(change: Partial<Activity>): void {
    if (!this.#activity) return
    const activity = { ...this.#activity, ...change }
    this.#activity = activity
    this.#saved = this.#saved.then(
      () => (this.#activity ?? activity) === activity && this.#list.saveActivity(this.#id, activity),
    )
  }

  async #generateTitle(message: Message): Promise<void> {
    const title = oneLine((await this.#generate?.(textOf(message), { id: this.#id, message })) ?? '')
    if (title && this.#prompt === message) this.#saveGenerated(title)
  }

  /** What a guardrail has taken out of the history must not stay in the title. */
  #redact(): void {
    const redacted = this.#agent.messages.find(({ trackingId }) => trackingId === this.#prompt?.trackingId)
    if (!redacted || redacted === this.#prompt) return
    this.#prompt = redacted
    const title = titleOf(redacted)
    this.#save({ title })
    if (this.#generate) this.#saveGenerated(title)
  }

  /** In line with the other writes, so that a redaction's comes last. */
  #saveGenerated(title: string): void {
    const save = () => this.#list.save(this.#id, 'generated', { title })
    this.#saved = this.#saved.then(save).catch((error) => warn(this.#id, error))
  }
}
