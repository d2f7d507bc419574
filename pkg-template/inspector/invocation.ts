import type { Message } from '../content/message.js'
import { isInput } from '../content/message-kinds.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { RunnableAgent } from '../contract/agent.js'
import type { AgentStreamEvent, ModelRetryEvent, ToolUseData } from '../contract/events.js'
import type { AgentResult } from '../contract/result.js'
import type { ModelError } from '../models/errors.js'
import { scopeOf } from '../state/scope.js'
import { AttemptRecord, type Recording } from './attempt.js'
import { recordError, summaryOf } from './errors.js'
import type { StepTree } from './step-tree.js'
import { asText, ClippedText, contentAsText } from './text.js'
import type { Step } from './types.js'

/** Turns the events of one invocation into steps. It may have missed the first of them. */
export class InvocationRecord {
  readonly #recording: Recording
  readonly #tree: StepTree
  readonly #agent: RunnableAgent
  /** The step that a child's run goes in. */
  readonly #parent: Step | undefined
  /** By the ids of this tool turn's calls. */
  readonly #tools = new Map<string, Step>()
  #calls: Message | undefined
  #opened: Step | undefined
  #attempt: AttemptRecord | undefined
  #attemptNumber = 1
  #wait: Step | undefined
  #lastFailure: { step: Step; error: Error } | undefined
  #result: AgentResult | undefined

  constructor(recording: Recording, agent: RunnableAgent, parent: Step | undefined) {
    this.#recording = recording
    this.#tree = recording.tree
    this.#agent = agent
    this.#parent = parent
  }

  /** For an invocation that began before recording did. */
  join(): void {
    this.#calls = scopeOf(this.#agent).checkpoint.turn?.message
    const prompt = this.#agent.messages.filter(isInput).at(-1)
    if (prompt) this.#addPrompt(prompt)
    this.#mark('message', 'Recording began', 'the run was under way')
  }

  show(event: AgentStreamEvent): void {
    const tree = this.#tree
    switch (event.type) {
      case 'modelStreamUpdateEvent':
        this.#openAttempt.add(event.event)
        break
      case 'messageAddedEvent':
        if (isInput(event.message)) this.#addPrompt(event.message)
        break
      case 'beforeModelCallEvent':
        if (this.#wait) tree.end(this.#wait, 'success')
        tree.state(this.#openAttempt.step, { model: event.model.modelId })
        break
      case 'afterModelCallEvent':
        this.#openAttempt.end(event, this.#agent.cancelSignal.aborted)
        this.#lastFailure = event.error && { step: this.#openAttempt.step, error: event.error }
        this.#attempt = undefined
        break
      case 'modelRetryEvent':
        this.#attemptNumber = event.attempt + 1
        this.#wait = tree.open(this.run, 'wait', 'Wait', reasonFor(event))
        tree.state(this.#wait, { delayMs: Math.round(event.delayMs) })
        break
      case 'beforeToolsEvent':
        this.#calls = event.message
        this.#tools.clear()
        break
      case 'beforeToolCallEvent':
        this.#startTool(event.toolUse)
        break
      case 'toolStreamUpdateEvent':
        tree.writeLive(this.toolStep(event.toolUseId), 'progress', (clean) =>
          new ClippedText().add(asText(event.event.data)).read(clean),
        )
        break
      case 'afterToolCallEvent':
        this.#endTool(this.#tools.get(event.toolUse.toolUseId) ?? this.#startTool(event.toolUse), event.result)
        break
      case 'toolResultEvent':
        this.#endTool(this.toolStep(event.result.toolUseId), event.result)
        break
      case 'interruptEvent': {
        const { name, toolName, reason = '' } = event.interrupt
        tree.write(this.#mark('pause', 'Paused', toolName ? `for ${toolName}` : name), 'input', asText(reason))
        break
      }
      case 'agentResultEvent':
        this.#result = event.result
    }
  }

  /** Made now if its start was missed, or if the call was refused before it had one. */
  toolStep(toolUseId: string): Step {
    const step = this.#tools.get(toolUseId)
    if (step) return step
    const call = this.#calls?.content.find((block) => block.type === 'toolUseBlock' && block.toolUseId === toolUseId)
    return this.#startTool(call?.type === 'toolUseBlock' ? call : { name: 'A tool', toolUseId, input: '' })
  }

  end(error: Error | undefined, note = 'stopped'): void {
    const tree = this.#tree
    this.#attempt?.close()
    if (error) {
      // The last diagnosis is made after the last attempt has ended.
      if (this.#lastFailure) recordError(tree, this.#lastFailure.step, this.#lastFailure.error)
      recordError(tree, this.run, error)
      tree.end(this.run, 'error', summaryOf(error))
    } else if (this.#result) this.#endWith(this.#result)
    else if (this.#opened) tree.end(this.#opened, 'stopped', note)
  }

  #endWith(result: AgentResult): void {
    const { stopReason } = result
    this.#tree.state(this.run, { stopReason })
    if (stopReason === 'interrupt') this.#tree.end(this.run, 'paused', 'paused')
    else if (stopReason === 'cancelled') this.#tree.end(this.run, 'stopped', 'stopped')
    else {
      this.#tree.write(this.run, 'output', asText(result.structuredOutput ?? contentAsText(result.lastMessage.content)))
      this.#tree.end(this.run, 'success', ['endTurn', 'toolUse'].includes(stopReason) ? 'done' : stopReason)
    }
  }

  /** An invocation that brings no input carries on the run before it, if that had not finished. */
  get run(): Step {
    if (this.#opened) return this.#opened
    const last = this.#parent ? undefined : this.#tree.runs.at(-1)
    if (!last || last.outcome === 'success') return this.#openRun()
    this.#tree.reopen(last)
    this.#opened = last
    return last
  }

  #openRun(): Step {
    this.#opened = this.#tree.open(this.#parent, 'run', this.#parent ? this.#agent.name : 'Run')
    if (!this.#parent) this.#tree.state(this.#opened, { startedAt: new Date().toISOString() })
    return this.#opened
  }

  #addPrompt({ content }: Message): void {
    const step = this.#opened ? this.#mark('message', 'Message', 'from the user') : this.#openRun()
    this.#tree.write(step, 'input', contentAsText(content))
  }

  #mark(kind: 'message' | 'pause', name: string, note: string): Step {
    const step = this.#tree.open(this.run, kind, name, note)
    this.#tree.end(step, kind === 'pause' ? 'paused' : 'success')
    return step
  }

  get #openAttempt(): AttemptRecord {
    if (this.#attempt) return this.#attempt
    const name = this.#attemptNumber > 1 ? `Attempt ${this.#attemptNumber}` : 'Model call'
    this.#attemptNumber = 1
    this.#attempt = new AttemptRecord(this.#recording, this.#tree.open(this.run, 'attempt', name), this.#agent)
    return this.#attempt
  }

  #startTool({ name, toolUseId, input }: ToolUseData): Step {
    const step = this.#tree.open(this.run, 'tool', String(name))
    this.#tools.set(toolUseId, step)
    this.#tree.state(step, { toolUseId })
    this.#tree.write(step, 'input', asText(input))
    return step
  }

  #endTool(step: Step, { status, content, error }: ToolResultBlock): void {
    if (step.outcome !== 'running') return
    this.#tree.write(step, 'output', contentAsText(content))
    if (error) recordError(this.#tree, step, error)
    this.#tree.end(step, status, status === 'success' ? 'done' : 'failed')
  }
}

function reasonFor({ offline, error, delayMs }: ModelRetryEvent): string {
  if (offline) return 'offline'
  if (delayMs === 0) return 'again at once'
  return (error as ModelError | undefined)?.retryAfterMs ? 'as the server asked' : 'backing off'
}
