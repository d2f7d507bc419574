// One invocation of a graph or a swarm: it does what the schedule says, and keeps the progress up to date.
import { unlessAborted } from '../base/abort.js'
import { CancelledError, toError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import type { InvocationState } from '../contract/agent.js'
import type { HookRegistry } from '../contract/hooks.js'
import { InterruptResponseContent } from '../state/interrupt.js'
import type { RunScope } from '../state/scope.js'
import type { Attributes, Span } from '../telemetry/otel.js'
import {
  AfterMultiAgentInvocationEvent,
  AfterNodeCallEvent,
  BeforeMultiAgentInvocationEvent,
  BeforeNodeCallEvent,
  type MultiAgent,
  MultiAgentHandoffEvent,
  MultiAgentResultEvent,
  type MultiAgentStreamEvent,
  NodeCancelEvent,
  NodeResultEvent,
} from './events.js'
import { AgentNode, MultiAgentNode, type Node, visits } from './nodes.js'
import type { Pattern } from './pattern.js'
import type { Progress } from './progress.js'
import { answersForNode, fromNode, isGate } from './questions.js'
import { MultiAgentResult, NodeResult, totalUsage } from './results.js'
import { type NodeCall, RunningNodes, startTimer } from './running-nodes.js'
import { Schedule } from './schedule.js'
import { endSpan, startNodeSpan, startRunSpan } from './spans.js'
import type { MultiAgentState } from './state.js'
import { Visit } from './visit.js'

export interface RunSetting {
  orchestrator: MultiAgent
  pattern: Pattern
  scope: RunScope
  hooks: HookRegistry
  progress: Progress
  invocationState: InvocationState
  traceAttributes: Attributes | undefined
}

type Events<Result = void> = AsyncGenerator<MultiAgentStreamEvent, Result, undefined>

const MARKS = { COMPLETED: 'complete', INTERRUPTED: 'paused', FAILED: 'stopped', CANCELLED: 'stopped' } as const

export function cancelError({ kind }: Pattern, id: string, cause: unknown): Error {
  return Object.assign(new Error(`The ${kind} '${id}' was cancelled`, { cause }), { name: 'AbortError' })
}

export class Run {
  readonly #setting: RunSetting
  readonly #scope: RunScope
  readonly #progress: Progress
  readonly #schedule: Schedule
  readonly #running: RunningNodes
  readonly #span: Span | undefined
  readonly #name: string
  /** What most events have. */
  readonly #shared: { orchestrator: MultiAgent; state: MultiAgentState; invocationState: InvocationState }
  /** The calls whose `AfterNodeCallEvent` is still to come. */
  readonly #calls = new Map<Node, NodeCall>()
  /** Why the invocation ends early. Only a run that has `failed` is left to be resumed. */
  #stop: { error: Error; as: 'failed' | 'cancelled' | 'overLimit' } | undefined

  constructor(setting: RunSetting) {
    const { orchestrator, pattern, scope, progress, invocationState } = setting
    this.#setting = setting
    this.#scope = scope
    this.#progress = progress
    this.#schedule = new Schedule(pattern, progress)
    this.#running = new RunningNodes(scope.grace)
    this.#span = startRunSpan(pattern.kind, orchestrator.id, progress.task, setting.traceAttributes)
    this.#name = `The ${pattern.kind} '${orchestrator.id}'`
    this.#shared = { orchestrator, state: progress.state, invocationState }
  }

  /** Stops every node. The first reason is what the invocation throws. */
  stop(thrown: unknown, as: 'failed' | 'cancelled' | 'overLimit' = 'failed'): void {
    if (this.#stop) return
    this.#stop = { error: toError(thrown), as }
    this.#running.abort(thrown)
    this.#scope.cancel(thrown)
  }

  /** It has to be pulled to its end, even after `stop`. */
  async *events(): Events<MultiAgentResult> {
    const { pattern, orchestrator } = this.#setting
    const { signal } = this.#scope
    const { timeout } = pattern.limits
    const cancel = () => this.stop(cancelError(pattern, orchestrator.id, signal.reason), 'cancelled')
    const stopTimer = startTimer(timeout, () => this.stop(timeoutError(this.#name, 'timeout', timeout)))
    signal.addEventListener('abort', cancel)
    if (signal.aborted) cancel()
    this.#progress.checkpoint.isCut = true
    let repeats: Error | undefined
    try {
      yield await this.#announce(new BeforeMultiAgentInvocationEvent(this.#shared))
      await this.#store()
      repeats = yield* this.#work()
    } catch (error) {
      this.stop(error)
    }
    yield* this.#windDown()
    stopTimer()
    signal.removeEventListener('abort', cancel)
    this.#schedule.dispose()
    return yield* this.#end(repeats)
  }

  /** Gives an error if a swarm was going round in circles. */
  async *#work(): Events<Error | undefined> {
    const { limits } = this.#setting.pattern
    const schedule = this.#schedule
    const { signal } = this.#scope
    while (!this.#stop) {
      const action = await schedule.next((answer) => unlessAborted(answer, signal))
      switch (action.kind) {
        case 'start':
        case 'carryOn':
          if (!this.#stop) yield* this.#start(schedule.nodeAt(action.node), action.kind === 'start')
          break
        case 'followed': {
          const source = schedule.nodeAt(action.node).id
          const targets = action.targets.map((index) => schedule.nodeAt(index).id)
          this.#progress.update(source, { unfollowedAt: undefined })
          for (const id of targets) this.#progress.queue(id)
          if (targets.length === 0) break
          yield await this.#announce(new MultiAgentHandoffEvent({ ...this.#shared, source, targets }))
          break
        }
        case 'close':
          yield await this.#close(schedule.nodeAt(action.node))
          break
        case 'wait':
          yield* this.#untilNodeEnds()
          break
        case 'tooManySteps':
          this.stop(new Error(`${this.#name} has reached its "maxSteps" of ${limits.maxSteps}`), 'overLimit')
          break
        case 'repeats': {
          const window = limits.repetitiveHandoffDetectionWindow
          return new Error(`Repetitive handoff: the last ${window} steps were among only ${action.distinct} agents`)
        }
        default:
          return undefined
      }
    }
    return undefined
  }

  async *#start(node: Node, isStep: boolean): Events {
    const { pattern, traceAttributes } = this.#setting
    const { id: nodeId } = node
    const progress = this.#progress
    const withdrawn = progress.placeOf(nodeId).phase === 'queued' ? undefined : progress.withdrawResult(nodeId)
    if (isStep) progress.state.steps++
    const feeding = pattern.feeding(node, progress.state)
    for (const source of feeding) {
      if (!progress.state.node(source.nodeId)?.terminus) continue
      progress.node(source.nodeId).terminus = false
      progress.update(source.nodeId)
    }
    // A hook's question that is not asked again is dropped.
    progress.keepQuestions(nodeId, (question) => !isGate(question) || question.response !== undefined)
    progress.update(nodeId, { phase: 'running' })

    const visit = new Visit(nodeId, this.#scope, progress, () => this.#store())
    const call: NodeCall = { node, visit, withdrawn, span: startNodeSpan(node, this.#span, traceAttributes) }
    this.#calls.set(node, call)
    const gate = new BeforeNodeCallEvent({ ...this.#shared, nodeId })
    await this.#hook(gate)
    const { raised } = gate
    if (raised.length > 0) progress.node(nodeId).status = 'INTERRUPTED'
    yield this.#show(gate)
    if (this.#stop) return

    if (raised.length > 0) {
      progress.ask(nodeId, raised)
      yield await this.#settle(call, new NodeResult({ nodeId, status: 'INTERRUPTED', duration: 0 }))
    } else if (gate.cancel) {
      await this.#note(call, new NodeResult({ nodeId, status: 'CANCELLED', duration: 0 }))
      const message = typeof gate.cancel === 'string' ? gate.cancel : 'node cancelled by hook'
      yield await this.#announce(new NodeCancelEvent({ ...this.#shared, nodeId, message }))
    } else await this.#launch(call, feeding)
  }

  async #launch(call: NodeCall, feeding: NodeResult[]): Promise<void> {
    const { node, visit } = call
    const { pattern, invocationState } = this.#setting
    const { state, task } = this.#progress
    const own = Object.assign(this.#progress.node(node.id), { status: 'EXECUTING', startTime: Date.now() })
    this.#progress.update(node.id)
    await this.#store()
    if (this.#stop) return

    const answers = answersForNode(own.interrupts).map((answer) => new InterruptResponseContent(answer))
    const input = answers.length > 0 ? answers : pattern.inputFrom(feeding, task)
    const schema = pattern.schemaOf && { structuredOutputSchema: pattern.schemaOf(node) }
    visits.set(visit.signal, { node, visit })
    this.#running.add(call, node.stream(input, state, { invocationState, cancelSignal: visit.signal, ...schema }))
    if (node instanceof MultiAgentNode) return
    const ownLimit = node instanceof AgentNode ? node.timeout : undefined
    const limit = ownLimit ?? pattern.limits.nodeTimeout
    call.stopTimer = startTimer(limit, () => {
      call.error = timeoutError(`The node '${node.id}'`, ownLimit ? 'timeout' : 'nodeTimeout', limit)
      this.stop(call.error)
    })
  }

  async *#untilNodeEnds(): Events {
    for (;;) {
      const { call, step } = await this.#running.take()
      if (step.done) {
        yield await this.#settle(call, step.value)
        return
      }
      try {
        yield await this.#announce(step.value)
      } catch (error) {
        // Before the node is pulled again, so that it starts nothing more.
        this.stop(error)
      }
      this.#running.pull(call)
    }
  }

  async #settle(call: NodeCall, given: NodeResult): Promise<MultiAgentStreamEvent> {
    const { id: nodeId, type: nodeType } = call.node
    const result = await this.#note(call, given)
    return this.#announce(new NodeResultEvent({ ...this.#shared, nodeId, nodeType, result }))
  }

  /** Puts a node's result, its questions and what is due next into the progress, in one step, and stores that. */
  async #note(call: NodeCall, given: NodeResult): Promise<NodeResult> {
    const { node, visit, withdrawn } = call
    const progress = this.#progress
    const own = progress.node(node.id)
    call.stopTimer?.()
    if (visit.storageError) this.stop(visit.storageError)
    const isStopped = (visit.signal.aborted || !!visit.storageError) && given.status !== 'COMPLETED'
    const status = isStopped ? 'CANCELLED' : given.status
    const isOver = !isStopped && (status === 'COMPLETED' || status === 'CANCELLED')
    if (isOver) progress.keepQuestions(node.id, () => false)
    if (isOver) delete own.interruptedSnapshot
    if (status === 'INTERRUPTED' && given.interrupts) {
      progress.keepQuestions(node.id, isGate)
      progress.ask(
        node.id,
        given.interrupts.map((asked) => fromNode(node.id, asked)),
      )
    }
    const { error, interrupts: _, ...fields } = given
    // A nested run counts all of its own tokens again when it goes on.
    const isAdded = withdrawn?.usage && !(node instanceof MultiAgentNode && given.usage)
    const result = new NodeResult({
      ...fields,
      status,
      ...(error && !isStopped && { error }),
      ...(isAdded && { usage: totalUsage([withdrawn, given]) }),
      ...(status === 'INTERRUPTED' && { interrupts: progress.openQuestions(node.id) }),
    })
    progress.addResult(result)
    Object.assign(own, { status, terminus: status !== 'INTERRUPTED' })
    if (isOver) progress.update(node.id, { phase: undefined, child: undefined })
    else progress.update(node.id, { phase: isStopped ? 'running' : status === 'FAILED' ? 'failed' : 'paused' })
    if (status === 'COMPLETED') progress.update(node.id, { unfollowedAt: progress.tick() })
    this.#schedule.finish(node, MARKS[status])
    endSpan(call.span, result, call.error ?? result.error)
    call.span = undefined
    await this.#store()
    return result
  }

  #close(node: Node): Promise<MultiAgentStreamEvent> {
    const call = this.#calls.get(node)
    this.#calls.delete(node)
    endSpan(call?.span, { duration: 0 }, this.#reported)
    return this.#announce(new AfterNodeCallEvent({ ...this.#shared, nodeId: node.id, error: call?.error }))
  }

  /** After a stop, the nodes end and each call is closed. Nothing that goes wrong then can replace the first error. */
  async *#windDown(): Events {
    while (this.#calls.size > 0) {
      try {
        if (this.#running.isEmpty) yield await this.#close(this.#calls.keys().next().value as Node)
        else yield* this.#untilNodeEnds()
      } catch (error) {
        logger.warn(`error=<${error}> | it failed while the run was stopping`)
      }
    }
  }

  async *#end(repeats: Error | undefined): Events<MultiAgentResult> {
    const progress = this.#progress
    const { state, checkpoint } = progress
    const stop = this.#stop
    for (const { id, phase, status } of progress.records) {
      if (!phase) continue
      if (status === 'EXECUTING') progress.node(id).status = 'CANCELLED'
      if (stop && stop.as !== 'failed' && phase !== 'queued') progress.startOver(id)
      else progress.update(id, { phase: repeats ? undefined : phase })
    }
    const interrupts = checkpoint.open
    const hasFailure = progress.records.some(({ phase }) => phase === 'failed')
    checkpoint.isCut = stop ? stop.as === 'failed' : hasFailure && interrupts.length === 0
    const result = new MultiAgentResult({
      results: [...state.results],
      content: this.#setting.pattern.answerOf(state),
      duration: Date.now() - state.startTime,
      interrupts,
      ...(repeats && { status: 'FAILED', error: repeats }),
    })

    let failure = stop?.error
    const fail = (error: unknown) => {
      if (failure) logger.warn(`error=<${error}> | it failed while the run was stopping`)
      failure ??= toError(error)
    }
    await this.#store(true)?.catch(fail)
    const after = new AfterMultiAgentInvocationEvent(this.#shared)
    await this.#hook(after).catch(fail)
    endSpan(
      this.#span,
      { duration: result.duration, usage: result.usage },
      stop ? this.#reported : (failure ?? repeats),
    )
    yield this.#show(after)
    if (failure) throw failure
    yield await this.#announce(new MultiAgentResultEvent({ result, invocationState: this.#shared.invocationState }))
    return result
  }

  /** In telemetry, a cancel is no error. */
  get #reported(): Error | undefined {
    return this.#stop?.as === 'cancelled' ? undefined : this.#stop?.error
  }

  /** Gives no promise if nothing keeps the run's steps. */
  #store(isEnd = false): Promise<unknown> | undefined {
    const { followers, grace } = this.#scope
    // Going on without the write is safe only because a stopped run starts nothing.
    const journalled = this.#scope.record(isEnd)?.catch((error) => {
      if (!(error instanceof CancelledError)) throw error
    })
    const followed = followers.wait('record')
    return (journalled || followed) && grace.wait<unknown>(Promise.all([journalled, followed]), () => {})
  }

  async #announce(event: MultiAgentStreamEvent): Promise<MultiAgentStreamEvent> {
    if (this.#setting.hooks.has(event.constructor)) await this.#hook(event)
    return this.#show(event)
  }

  #hook(event: MultiAgentStreamEvent): Promise<unknown> {
    return this.#setting.hooks.invokeCallbacks(event, (hook) => this.#scope.grace.wait(hook, () => {}))
  }

  #show(event: MultiAgentStreamEvent): MultiAgentStreamEvent {
    this.#scope.followers.tell('show', event)
    return event
  }
}

function timeoutError(what: string, option: string, ms: number): Error {
  return Object.assign(new Error(`${what} has run past its "${option}" of ${ms} ms`), { name: 'TimeoutError' })
}
