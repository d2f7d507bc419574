import type { Subscribable } from '../../mount/types.js'
import { Publisher } from '../../ui/publisher.js'
import type { Channel, Peer } from '../wire/channel.js'
import { pack, unpack } from '../wire/pack.js'
import { apply, type Patch } from '../wire/patch.js'
import { type PageSide, ROOT, type WorkerSide } from '../wire/protocol.js'
import type { WorkerLink } from './worker-link.js'

interface Options<State> {
  link: WorkerLink
  topic: string
  initial: State
  /** What the page shows once the worker has died. */
  failed(last: State, error: Error): State
  /** Answers the worker's other requests. */
  methods?: Omit<PageSide, 'change'>
  /** Is called for each worker, ahead of any action. */
  greet?(worker: Peer<WorkerSide>): void
}

/** The page's copy of a state that is in the worker. It outlives the worker, and follows the next one when asked to. */
export class Mirror<State extends { status: { type: string } }> {
  /** Why there is no worker to follow. */
  death: Error | undefined
  readonly #options: Options<State>
  readonly #publisher: Publisher<State>
  #state: State
  #worker: Promise<Peer<WorkerSide>> | undefined

  constructor(options: Options<State>) {
    this.#options = options
    this.#state = options.initial
    this.#publisher = new Publisher(() => this.#state)
    options.link.onDeath.add((error) => this.#worker && this.#fail(error))
  }

  readonly store: Subscribable<State> = {
    subscribe: (listener) => {
      const unsubscribe = this.#publisher.subscribe(listener)
      this.start()
      return unsubscribe
    },
    getSnapshot: () => this.#publisher.snapshot,
    getInitialSnapshot: () => this.#publisher.initial,
  }

  get isFollowing(): boolean {
    return !!this.#worker
  }

  /** Merely reading starts only the first worker, or one that always dies would be started for ever. */
  start(): void {
    if (!this.death) void this.follow()
  }

  /** Starts a worker if there is none. A failure also shows in the state. */
  follow(): Promise<Peer<WorkerSide>> {
    if (this.#worker) return this.#worker
    const isAgain = !!this.death
    this.death = undefined
    if (isAgain) this.#show({ ...this.#state, status: this.#options.initial.status })
    const worker = this.#options.link.connect().then((channel) => this.#watch(channel, isAgain))
    worker.catch((error) => this.#worker === worker && this.#fail(error))
    this.#worker = worker
    return worker
  }

  /** `onSent` is called when the action leaves the page. */
  async act(name: string, args: unknown[], onSent?: () => void): Promise<unknown> {
    // Copied now, since a form may clear its files as soon as it has sent them.
    const copy = unpack(pack(args)) as unknown[]
    const worker = await this.follow()
    onSent?.()
    return worker.ask('act', name, copy)
  }

  async #watch(channel: Channel, isAgain: boolean): Promise<Peer<WorkerSide>> {
    const { topic, methods, greet } = this.#options
    let state: unknown
    const change = (patch: Patch) => {
      state = apply(state, patch)
      this.#show(state as State)
    }
    channel.answer(topic, Object.assign(methods ?? {}, { change }))
    if (topic !== ROOT) await channel.peer<WorkerSide>(ROOT).ask('act', 'open', [topic])
    const worker = channel.peer<WorkerSide>(topic)
    // What the last worker left stays on screen until this one has read the conversation.
    await worker.ask('watch', isAgain)
    greet?.(worker)
    return worker
  }

  #fail(error: Error): void {
    this.#worker = undefined
    this.death = error
    this.#show(this.#options.failed(this.#state, error))
  }

  #show(state: State): void {
    this.#state = state
    this.#publisher.publish()
  }
}
