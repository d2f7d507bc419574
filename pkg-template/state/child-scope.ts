import { CancelledError } from '../base/errors.js'
import { forParent } from './asked-call.js'
import type { ChildRecord, ScopeState } from './checkpoint.js'
import { type Interrupt, InterruptError, type InterruptResponseContentData } from './interrupt.js'
import type { Capture, ParentLink, RunScope } from './scope.js'
import { type CallState, toolCalls } from './tool-turn.js'

/** What a `ChildScope` is made for. */
export interface ChildCall {
  /** The same when the parent is carried on, as a tool call's is. */
  id: string
  /** What the parent calls the child. */
  name: string
  /** Aborts when the parent stops, for whatever reason. */
  signal: AbortSignal
  child: { readonly runScope?: RunScope }
}

/** A child run's place in its parent's checkpoint. What is kept there is in the root's journal, at any depth. */
export class ChildScope implements ParentLink {
  /** Present if the child's steps are stored. */
  readonly capture: Capture | undefined
  readonly #parent: RunScope
  readonly #call: ChildCall
  readonly #reply: object | undefined
  #record: ChildRecord
  #failure: unknown

  constructor(parent: RunScope, call: ChildCall) {
    const { turn, children, endedChildren } = parent.checkpoint
    const { id, name } = call
    this.#parent = parent
    this.#call = call
    this.#reply = turn?.message
    this.capture = turn && parent.capture
    // A hook that repeats a call wants a new run of the child.
    const kept = endedChildren.delete(id) ? undefined : children.get(id)
    this.#record = kept && (kept.name ?? name) === name ? kept : { name, ran: [] }
  }

  /** Where an earlier run of this call had come to. */
  get state(): ScopeState | undefined {
    return this.#record.state
  }

  /** What the child remembers of earlier calls. */
  get context(): ScopeState | undefined {
    return this.#parent.checkpoint.contexts.get(this.#call.name)
  }

  get workSoFar(): string {
    return describeWork(this.#record)
  }

  keepContext(): ScopeState | undefined {
    const context = this.capture?.(this.#call.child)
    if (context && this.#isAttached) this.#parent.checkpoint.contexts.set(this.#call.name, context)
    return context
  }

  /** Where steps are not stored this drops the earlier state, since to start from it again would repeat tools. */
  keep(): void {
    const { child, signal } = this.#call
    const turn = child.runScope?.checkpoint.turn
    const started = turn ? toolCalls(turn.message).filter((_, index) => turn.calls[index]?.state === 'started') : []
    // A parent that failed will carry the child on from here, and not from the ending that the abort gives it.
    const now = this.capture?.(child)
    const state = signal.aborted && now ? withLateResults(this.state, now) : now
    this.#update({ state, running: [...new Set(started.map(({ name }) => name))] })
  }

  record(): Promise<void> | undefined {
    if (!this.capture || !this.#isAttached) return undefined
    this.keep()
    return this.#parent.record(false)?.catch((error) => {
      if (!(error instanceof CancelledError)) this.#failure = error
      throw error
    })
  }

  noteRan(tool: string): void {
    const { ran, running } = this.#record
    if (!ran.includes(tool)) this.#update({ ran: [...ran, tool], running: running?.filter((name) => name !== tool) })
    if (this.#isAttached) this.#parent.parent?.noteRan(tool)
  }

  /** Keeps the child's state, and gives what to throw so that the parent asks its questions. */
  pause(state: ScopeState, asked: Interrupt[]): InterruptError {
    this.#update({ state })
    return new InterruptError(asked.map((each) => forParent(each, this.#idInParent(each.id))))
  }

  /** The child's state stays until the parent has stored its result. If storage failed, the parent fails too. */
  end(): void {
    if (!this.#isAttached || this.#call.signal.aborted) return
    const { endedChildren } = this.#parent.checkpoint
    // A tool whose start could not be stored has not run after all.
    if (this.#failure && this.#call.child.runScope?.checkpoint.turn) this.keep()
    endedChildren.set(this.#call.id, this.#failure)
  }

  /** An answer serves once, since the child's model may use the same call id, and so the same interrupt id, again. */
  takeAnswers(asked: Interrupt[]): InterruptResponseContentData[] {
    const { interrupts } = this.#parent.checkpoint
    return asked.flatMap(({ id }) => {
      const { response, belay } = interrupts.get(this.#idInParent(id)) ?? {}
      if (response === undefined) return []
      interrupts.delete(this.#idInParent(id))
      return { interruptResponse: { interruptId: id, response, ...belay?.answer } }
    })
  }

  /** A child that is slow to stop may outlast the turn that called it. */
  get #isAttached(): boolean {
    return this.#parent.checkpoint.turn?.message === this.#reply
  }

  #update(changes: Partial<ChildRecord>): void {
    this.#record = { ...this.#record, ...changes }
    if (this.#isAttached) this.#parent.checkpoint.children.set(this.#call.id, this.#record)
  }

  #idInParent(interruptId: string): string {
    return `tool:${this.#call.id}:${interruptId}`
  }
}

interface Progress {
  turn?: { message: { trackingId: string }; calls: CallState[] }
  children: object
}

/** A state from before an abort, with what has succeeded since. Any failure since may be only the abort's doing. */
export function withLateResults(kept: ScopeState | undefined, now: ScopeState): ScopeState | undefined {
  const [before, after] = [kept?.progress as Progress | undefined, now.progress as Progress]
  if (!before?.turn || before.turn.message.trackingId !== after.turn?.message.trackingId) return kept
  const calls = after.turn.calls.map((call, index) =>
    call.state === 'done' && call.result.status === 'success' ? call : before.turn?.calls[index],
  )
  const children = { ...before.children, ...after.children }
  return { ...kept, state: now.state, progress: { ...before, turn: { ...before.turn, calls }, children } }
}

/** Without this, the parent's model would take a failure to mean that nothing was done, and ask again. */
export function describeWork({ ran = [], running = [] }: Partial<ChildRecord> = {}): string {
  const list = (lead: string, tools: string[]) => (tools.length > 0 ? `\n${lead}: ${tools.join(', ')}.` : '')
  return list('Before that, it ran these tools', ran) + list('It had started these, which may have acted', running)
}
