import type { Message } from '../../content/message.js'
import { classOf, ModelError } from '../../models/errors.js'
import { addSentence } from '../../models/failure.js'
import type { Model } from '../../models/model.js'
import { remember } from '../../models/model-state.js'
import type * as wasm from '../../wasm/belay.js'
import { diagnosisRequest } from '../diagnosis-request.js'
import { InputTokenEstimate } from '../input-token-estimate.js'
import { modelRequest } from '../model-request.js'
import { PartialReply } from '../partial-reply.js'
import { withValidToolNames } from '../tool-names.js'

import type { RunContext } from './context.js'

export class RunModels implements wasm.Models {
  readonly projection = new InputTokenEstimate()
  /** Set from the start of an attempt until a tool starts. */
  streamed: PartialReply | undefined
  /** What an abandoned attempt had streamed. */
  partialMessage: Message | undefined
  readonly #run: RunContext

  constructor(run: RunContext) {
    this.#run = run
  }

  get model(): Model {
    return this.#run.parts.router?.getRoutedModel(this.#run.agent, this.#run.invocationState) ?? this.#run.agent.model
  }

  get leavesWhenOffline(): boolean {
    return !!this.#run.parts.router?.leavesWhenOffline(this.#run.agent)
  }

  countTokens(last: number | undefined): Promise<number> | undefined {
    const { model, projection } = this
    const { agent } = this.#run
    if (last) return model.countTokens(agent.messages.slice(-last))
    return projection.countWhole(model, agent.messages, this.#prompt())
  }

  newBudgets(): wasm.Budgets {
    return { retries: new Map() }
  }

  /** `trial` is JSON text. */
  newRequest(asksForOutput: boolean, forcesOutput: boolean, earlierStalls: number, trial?: string): wasm.ModelRequest {
    const { model } = this
    const { agent, invocationState, outputTool } = this.#run
    this.streamed = new PartialReply()
    this.partialMessage = undefined
    const messages = withValidToolNames(agent.messages, model)
    const request = {
      agent,
      model,
      messages,
      ...this.#prompt(),
      invocationState,
      ...(trial && { trial: JSON.parse(trial) }),
      ...(outputTool && asksForOutput && { messages: outputTool.remind(messages), dynamicTrailingBlocks: 1 }),
      ...(outputTool && forcesOutput && { toolChoice: { tool: { name: outputTool.name } } }),
    }
    this.#run.trace.noteRequest(request)
    const amended = agent.amendRequest?.(request) ?? request
    return modelRequest(amended, this.#run.parts.middleware, this.projection, earlierStalls)
  }

  /** `usage` is JSON text, from a provider that has reported more than it has streamed. */
  abandonAttempt(usage?: string): void {
    this.partialMessage = this.streamed?.toMessage()
    if (usage && this.streamed) this.streamed.usage = JSON.parse(usage)
    this.#run.trace.addModelCall(this.streamed?.usage)
  }

  hasContent(batch: wasm.Batch): boolean {
    return batch.some((item) => ('event' in item ? item.event : item).type !== 'modelMessageStartEvent')
  }

  remember(state: string): void {
    remember(this.#run.agent.modelState, state)
  }

  classOf(error: unknown): wasm.Class | undefined {
    return error instanceof ModelError ? classOf(error) : undefined
  }

  withAdvice(error: ModelError, sentence: string): ModelError {
    return new ModelError(addSentence(error.message, sentence), { ...error, cause: error.cause })
  }

  diagnosisRequest(error: unknown): wasm.DiagnosisRequest | undefined {
    return diagnosisRequest(error, this.model)
  }

  conclude(error: unknown, history: wasm.RetryHistory | undefined, replace?: () => Error): unknown {
    // Not enumerable: it holds the error itself, and a logger that serialises errors would choke on the cycle.
    if (history) Reflect.defineProperty(error as Error, 'retryHistory', { value: history, configurable: true })
    return replace?.() ?? error
  }

  #prompt() {
    const { toolRegistry, systemPrompt } = this.#run.agent
    const toolSpecs = toolRegistry.list().map((tool) => tool.toolSpec)
    return { toolSpecs, ...(systemPrompt !== undefined && { systemPrompt }) }
  }
}
