import type { Agent } from '../agent/agent.js'
import { CancelledError, toError } from '../base/errors.js'
import { Grace } from '../base/grace.js'
import type { Release } from '../session/lock.js'
import type { Ending, HistoryReader } from './follow/history-reader.js'
import type { Inputs } from './inputs.js'
import type { Sync } from './sync.js'

/** What the tasks need of their `Chat`. */
interface TaskHost {
  readonly agent: Agent
  readonly inputs: Inputs
  readonly reader: HistoryReader
  readonly sync: Sync
  readonly follower: { released(): Promise<void> }
  readonly others: { acquire(): Promise<Release> }
  start(): Promise<void>
}

/** Runs what needs the lock, in the order in which a person asked for it. A stop ends any of its waits. */
export class Tasks {
  readonly #chat: TaskHost
  /** The end of the last task. One that is stopped ends without its turn, so nothing waits for what hangs. */
  #last: Promise<unknown> | undefined

  constructor(chat: TaskHost) {
    this.#chat = chat
  }

  /** Runs `work` once this tab may write, stores what came of it, and gives the error of either. */
  run(signal: AbortSignal, work: () => Promise<void>): Promise<Error | undefined> {
    this.#chat.agent.runScope.grace.abandonLeftovers()
    const ended = this.#run(this.#acquire(this.#last), signal, work)
    this.#last = ended
    return ended
  }

  /** Waits outside an invocation as the agent does within one: after a stop, only briefly. */
  unlessStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
    const grace = new Grace()
    const start = () => grace.start()
    if (signal.aborted) start()
    signal.addEventListener('abort', start)
    const waited = grace.wait<T | undefined>(work, () => void this.#chat.agent.runScope.grace.abandon())
    return waited.finally(() => signal.removeEventListener('abort', start))
  }

  async #run(acquiring: Promise<Release>, signal: AbortSignal, work: () => Promise<void>): Promise<Error | undefined> {
    const { inputs, sync } = this.#chat
    let failure: Error | undefined
    try {
      const release = await this.unlessStopped(acquiring, signal)
      if (!release) return void acquiring.then((late) => late()).catch(() => {})
      try {
        inputs.fileCut()
        void inputs.handOn()
        await work()
      } catch (error) {
        failure = toError(error)
      }
      await this.unlessStopped(this.#store(failure ? 'failed' : 'stopped').finally(release), signal)
      failure ??= sync.failure
    } catch (error) {
      failure ??= toError(error)
    }
    return failure instanceof CancelledError && signal.aborted ? undefined : failure
  }

  async #acquire(earlier: Promise<unknown> | undefined): Promise<Release> {
    const chat = this.#chat
    await chat.start()
    await earlier
    const release = await chat.others.acquire()
    // The app may have invoked the agent meanwhile.
    while (chat.agent.isInvoking) await chat.follower.released()
    return release
  }

  /** `ending` is the status of whatever is still pending. */
  async #store(ending: Ending): Promise<void> {
    const { agent, inputs, reader, sync } = this.#chat
    // A late one must leave alone the run that has begun since.
    if (!agent.isInvoking) {
      reader.settle(ending)
      sync.history.close()
    }
    await inputs.handOn()
    await sync.save()
    // `agent.steer` only logs a failure, and here it has to show.
    if (!agent.isInvoking && sync.stored?.session.lacksSteering) await sync.stored.session.storeSteering()
  }
}
