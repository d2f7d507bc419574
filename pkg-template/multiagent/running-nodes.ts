import { LONGEST_TIMER_MS } from '../base/abort.js'
import type { Grace } from '../base/grace.js'
import type { Span } from '../telemetry/otel.js'
import type { MultiAgentStreamEvent } from './events.js'
import type { Node } from './nodes.js'
import { NodeResult } from './results.js'
import type { Visit } from './visit.js'

type Events = AsyncGenerator<MultiAgentStreamEvent, NodeResult, undefined>

/** A node between its `BeforeNodeCallEvent` and its `AfterNodeCallEvent`. */
export interface NodeCall {
  node: Node
  visit: Visit
  span: Span | undefined
  /** The result that this call takes the place of. */
  withdrawn: NodeResult | undefined
  /** What it ends the whole invocation with. */
  error?: Error
  stopTimer?: () => void
}

interface Arrival {
  call: NodeCall
  step: IteratorResult<MultiAgentStreamEvent, NodeResult>
}

/** Gives the function that stops it. A time too long for a timer is no limit. */
export function startTimer(ms: number, ring: () => void): () => void {
  const timer = ms <= LONGEST_TIMER_MS ? setTimeout(ring, ms) : undefined
  return () => clearTimeout(timer)
}

/** Merges the streams of the nodes that run. Each is at most one event ahead of the run's consumer. */
export class RunningNodes {
  readonly #grace: Grace
  readonly #streams = new Map<NodeCall, Events>()
  readonly #arrivals: Arrival[] = []
  #wake: (() => void) | undefined

  constructor(grace: Grace) {
    this.#grace = grace
  }

  get isEmpty(): boolean {
    return this.#streams.size === 0
  }

  add(call: NodeCall, events: Events): void {
    this.#streams.set(call, events)
    this.pull(call)
  }

  abort(reason: unknown): void {
    for (const { visit } of this.#streams.keys()) visit.abort(reason)
  }

  /** The next event or result of any node. After an event, that node waits for `pull`. */
  async take(): Promise<Arrival> {
    if (this.#arrivals.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve))
    const arrival = this.#arrivals.shift() as Arrival
    if (arrival.step.done) this.#streams.delete(arrival.call)
    return arrival
  }

  pull(call: NodeCall): void {
    const { node, visit, span } = call
    const events = this.#streams.get(call) as Events
    const ending = (status: 'CANCELLED' | 'FAILED', more?: { error: Error }): Arrival['step'] => ({
      done: true,
      value: new NodeResult({ nodeId: node.id, status, duration: 0, ...more }),
    })
    const giveUp = () => {
      // Its result is no longer wanted, so neither is an error in its clean-up.
      events.return(undefined as never).catch(() => {})
      return ending('CANCELLED')
    }
    const next = async () => {
      // Code that is not ours may pay no heed to its signal, so it is neither pulled on nor waited for long.
      if (visit.signal.aborted && !visit.hasMember) return giveUp()
      const step = span ? span.around(() => events.next()) : events.next()
      return visit.hasMember ? step : this.#grace.wait(step, giveUp)
    }
    next()
      .catch((error) => ending('FAILED', { error }))
      .then((step) => {
        this.#arrivals.push({ call, step })
        this.#wake?.()
      })
  }
}
