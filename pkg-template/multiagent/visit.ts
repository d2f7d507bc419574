// A node's agent, graph or swarm as a child of the run: its steps are kept in the run's progress.
import { unlessAborted } from '../base/abort.js'
import { ConcurrentInvocationError } from '../base/errors.js'
import { isObject } from '../base/options.js'
import { mapYields } from '../base/streams.js'
import type { ScopeState } from '../state/checkpoint.js'
import type { InterruptResponse, InterruptResponseContentData } from '../state/interrupt.js'
import type { Capture, ParentLink, RunScope } from '../state/scope.js'
import type { MultiAgentInput, MultiAgentStreamEvent } from './events.js'
import type { Progress } from './progress.js'
import { isGate } from './questions.js'

/** One of Belay's own agents, graphs or swarms, as a node runs it. */
export interface Member<Event, Result> {
  readonly scope: RunScope
  readonly isBusy: boolean
  initialize(): Promise<void>
  /** Called before anything is loaded. It gives what to call when the visit is over. */
  enter?(): () => void
  capture(): ScopeState
  /** After a stop: the state from before it, with what has succeeded since. */
  captureLate(kept: ScopeState | undefined): ScopeState | undefined
  /** What it carries from one visit to the next, if anything. */
  captureContext(): ScopeState | undefined
  load(state: ScopeState): void
  answer(answers: InterruptResponse[]): void
  /** With no input, it carries its run on. */
  stream(input: MultiAgentInput | undefined): AsyncGenerator<Event, Result, undefined>
  /** Called with its result, while it still has the state that it ended in. */
  noteEnd(result: Result): void
}

/** Each member's state before its first visit, and the stored context that it has now. */
const contexts = /* @__PURE__ */ new WeakMap<RunScope, { blank: ScopeState; loaded?: ScopeState | undefined }>()

/** One run of a node, from its start to its result. */
export class Visit implements ParentLink {
  /** Present if the member's steps are stored. */
  readonly capture: Capture | undefined
  /** What storing the member's steps has met. It fails the whole run. */
  storageError: unknown
  readonly #nodeId: string
  readonly #scope: RunScope
  readonly #progress: Progress
  readonly #store: () => Promise<unknown> | undefined
  readonly #controller = new AbortController()
  #member: Pick<Member<unknown, unknown>, 'capture' | 'captureLate'> | undefined

  constructor(nodeId: string, scope: RunScope, progress: Progress, store: () => Promise<unknown> | undefined) {
    this.#nodeId = nodeId
    this.#scope = scope
    this.#progress = progress
    this.#store = store
    this.capture = scope.capture
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  /** Whether the node runs a member, which can be relied on to end once it is stopped. */
  get hasMember(): boolean {
    return this.#member !== undefined
  }

  get kept(): ScopeState | undefined {
    return this.#progress.placeOf(this.#nodeId).child
  }

  abort(reason: unknown): void {
    this.#controller.abort(reason)
  }

  /** Gives the function that ends it. */
  employ(member: Pick<Member<unknown, unknown>, 'scope' | 'capture' | 'captureLate'>): () => void {
    const { scope } = member
    const { followers, watchers } = this.#scope
    this.#member = member
    scope.parent = this
    scope.watchers += watchers
    const stopWorking = scope.followers.workFor(followers)
    return () => {
      scope.parent = undefined
      scope.watchers -= watchers
      stopWorking()
    }
  }

  /** The member's state takes the place of its questions. A stopped run goes on from before the ending that it gave. */
  keep(): void {
    if (this.signal.aborted) {
      this.#progress.update(this.#nodeId, { child: this.#member?.captureLate(this.kept) })
      return
    }
    this.#progress.keepQuestions(this.#nodeId, isGate)
    delete this.#progress.node(this.#nodeId).interruptedSnapshot
    this.#progress.update(this.#nodeId, { child: this.#member?.capture() })
  }

  record(): Promise<void> | undefined {
    this.keep()
    return this.#store()?.then(undefined, (error) => {
      this.storageError = error
      throw error
    }) as Promise<void> | undefined
  }

  noteRan(): void {}

  loadContext(member: Pick<Member<unknown, unknown>, 'scope' | 'capture' | 'load'>): void {
    if (!this.capture) return
    const known = contexts.get(member.scope) ?? { blank: member.capture() }
    const stored = this.#progress.contexts.get(this.#nodeId)?.state
    // A context that is no longer stored was deleted with its session.
    if (stored !== known.loaded) member.load(stored ?? known.blank)
    contexts.set(member.scope, { ...known, loaded: stored })
  }

  keepContext(member: Pick<Member<unknown, unknown>, 'scope' | 'captureContext'>): void {
    const known = contexts.get(member.scope)
    const state = this.capture && member.captureContext()
    if (!known || !state) return
    this.#progress.contexts.set(this.#nodeId, { id: this.#nodeId, state })
    known.loaded = state
  }
}

interface Call<Event> {
  nodeId: string
  /** Absent if something other than a `Graph` or a `Swarm` runs the node. */
  visit: Visit | undefined
  input: MultiAgentInput
  /** The state that the member paused in, if the visit has none. */
  paused: ScopeState | undefined
  wrap(event: Event): MultiAgentStreamEvent
}

/** Starts the member on the input, or carries it on from where it was paused, cut off or failed. */
export async function* serve<Event, Result>(
  member: Member<Event, Result>,
  { nodeId, visit, input, paused, wrap }: Call<Event>,
): AsyncGenerator<MultiAgentStreamEvent, Result, undefined> {
  const { scope } = member
  if (member.isBusy || scope.parent) {
    throw new ConcurrentInvocationError(`The node '${nodeId}' is already at work elsewhere. Give each use its own.`)
  }
  const dismiss = visit?.employ(member)
  const signal = visit?.signal ?? new AbortController().signal
  // One with a session of its own catches up first, or that would undo what is loaded into it.
  const holding = member.initialize().then(() => scope.journal?.hold())
  let leave: (() => void) | undefined
  try {
    await unlessAborted(holding, signal)
    visit?.loadContext(member)
    leave = member.enter?.()
    const [kept, answers] = [visit?.kept ?? paused, answersIn(input)]
    const carriesOn = kept !== undefined || answers.length > 0
    if (kept) member.load(kept)
    if (carriesOn) {
      member.answer(answers)
      visit?.keep()
    } else if (scope.checkpoint.isPaused) {
      // Its questions are those of an earlier visit, which nobody can answer any more. New input closes that run.
      scope.checkpoint.isCut = true
    }
    try {
      const result = yield* mapYields(member.stream(carriesOn ? undefined : input), wrap)
      if (scope.checkpoint.isPaused) visit?.keep()
      member.noteEnd(result)
      return result
    } catch (error) {
      // A tool whose start could not be stored has not run after all.
      if (scope.checkpoint.turn) visit?.keep()
      throw error
    } finally {
      visit?.keepContext(member)
    }
  } finally {
    leave?.()
    dismiss?.()
    const released = holding.then((release) => release?.()).catch(() => {})
    await unlessAborted(released, signal, () => {})
  }
}

function answersIn(input: MultiAgentInput): InterruptResponse[] {
  const isAnswer = (item: unknown): item is InterruptResponseContentData =>
    isObject(item) && 'interruptResponse' in item
  return [input].flat().flatMap((item) => (isAnswer(item) ? item.interruptResponse : []))
}
