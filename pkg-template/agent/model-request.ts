// One request to a model, and the two ways in which Rust can pull its reply.

import { mapYields } from '../base/streams.js'
import { copyJson } from '../content/json.js'
import { type ContentBlock, cloneSystemPrompt, copyMessage, Message } from '../content/message.js'
import type { ToolSpec } from '../content/tool-spec.js'
import type { InvocationState, LocalAgent } from '../contract/agent.js'
import { StreamEvent } from '../contract/event-base.js'
import { type AgentStreamEvent, ContentBlockEvent, ModelStreamUpdateEvent } from '../contract/events.js'
import { type InvokeModelContext, type InvokeModelResult, InvokeModelStage } from '../contract/stages.js'
import { ModelError } from '../models/errors.js'
import { toModelError } from '../models/failure.js'
import type { Model, StreamOptions } from '../models/model.js'
import { NativeModel } from '../models/native.js'
import { ReplyBuilder, type ReplyItem, type StreamAggregatedResult } from '../models/reply.js'
import { isModelStreamEvent } from '../models/stream-events.js'
import type * as wasm from '../wasm/belay.js'
import type { InputTokenEstimate } from './input-token-estimate.js'
import type { MiddlewareRegistry } from './middleware-registry.js'

export function modelRequest(
  request: InvokeModelContext,
  middleware: MiddlewareRegistry,
  projection: InputTokenEstimate,
  earlierStalls: number,
): wasm.ModelRequest {
  const { model, messages } = request
  return {
    forRust() {
      if (middleware.has(InvokeModelStage)) return undefined
      const call = NativeModel.directCall(model, [...messages], optionsFor(request, earlierStalls))
      return call && new NativeReply(call, model)
    },
    stream() {
      const { tokens } = projection
      const context = { ...copyOf(request), ...(tokens !== undefined && { projectedInputTokens: tokens }) }
      return new ModelStream(
        middleware.around(InvokeModelStage, (passed) => streamModel(passed, earlierStalls))(context),
      )
    },
  }
}

/** The event for a piece of a reply. What has passed through middleware is one already. */
export function toUpdate(
  item: ReplyItem | AgentStreamEvent,
  { agent, invocationState }: { agent: LocalAgent; invocationState: InvocationState },
): AgentStreamEvent {
  if (item instanceof StreamEvent) return item as AgentStreamEvent
  return isModelStreamEvent(item)
    ? new ModelStreamUpdateEvent({ agent, invocationState, event: item })
    : new ContentBlockEvent({ agent, invocationState, contentBlock: item as ContentBlock })
}

/** Rust makes the call itself, and has only the reply's objects built here. */
class NativeReply extends ReplyBuilder implements wasm.NativeReply {
  readonly nativeCall: wasm.NativeCall
  readonly #model: Model

  constructor(nativeCall: wasm.NativeCall, model: Model) {
    super()
    this.nativeCall = nativeCall
    this.#model = model
  }

  override decode(batch: string): ReplyItem[] {
    // Its origin is noted too, but a key function that fails later gives no URL to go by.
    noteAnswer(this.#model)
    return super.decode(batch)
  }
}

/** Goes through any middleware, and the model's own `streamAggregated`. */
class ModelStream implements wasm.ModelStream {
  readonly #events: AsyncIterator<AgentStreamEvent, InvokeModelResult>

  constructor(events: AsyncIterator<AgentStreamEvent, InvokeModelResult>) {
    this.#events = events
  }

  async next(): Promise<wasm.StreamStep> {
    const step = await this.#events.next()
    return step.done
      ? { batch: undefined, reply: withUsage(step.value.result) }
      : { batch: [step.value], reply: undefined }
  }

  /** Lets the model's `finally` blocks run. It is not awaited: a model that hangs must not hold up a cancel. */
  close(): void {
    this.#events.return?.().catch(() => {})
  }
}

async function* streamModel(
  request: InvokeModelContext,
  earlierStalls: number,
): AsyncGenerator<AgentStreamEvent, InvokeModelResult, undefined> {
  const { model, messages } = request
  const options = optionsFor(request, earlierStalls)
  let isMidReply = false
  const toEvent = (item: ReplyItem) => {
    isMidReply = true
    noteAnswer(model)
    return toUpdate(item, request)
  }
  try {
    const result = yield* mapYields(model.streamAggregated([...messages], options), toEvent)
    noteAnswer(model)
    return { result }
  } catch (thrown) {
    if (thrown instanceof ModelError && thrown.statusCode) noteAnswer(model)
    throw toModelError(thrown, isMidReply, options.cancelSignal)
  }
}

function noteAnswer(model: Model): void {
  if (!model._hasAnswered) Reflect.defineProperty(model, '_hasAnswered', { value: true })
}

function optionsFor(request: InvokeModelContext, earlierStalls: number): StreamOptions {
  const { agent, systemPrompt, toolSpecs, toolChoice, dynamicTrailingBlocks, trial } = request
  return {
    cancelSignal: agent.cancelSignal,
    modelState: agent.modelState,
    toolSpecs: [...toolSpecs],
    ...(systemPrompt !== undefined && { systemPrompt }),
    ...(toolChoice && { toolChoice }),
    ...(dynamicTrailingBlocks && { dynamicTrailingBlocks }),
    ...(earlierStalls > 0 && { earlierStalls }),
    ...(trial && { trial }),
    ...(!!agent.runScope?.watchers && { isWatched: true }),
    ...(agent.sessionManager && { agentMetadata: { sessionId: agent.sessionId } }),
  }
}

/** Models and middleware get copies, so that they cannot change the agent's own. */
function copyOf(request: InvokeModelContext): InvokeModelContext {
  const { messages, toolSpecs, systemPrompt } = request
  return {
    ...request,
    messages: messages.map(copyMessage),
    toolSpecs: copyJson(toolSpecs) as unknown as ToolSpec[],
    ...(systemPrompt && { systemPrompt: cloneSystemPrompt(systemPrompt) }),
  }
}

/** Limits and metrics read the message, which an overriding `streamAggregated` may have built without its usage. */
function withUsage(reply: StreamAggregatedResult): StreamAggregatedResult {
  const { message, metadata: { usage, metrics } = {} } = reply
  if (!(message instanceof Message)) throw new TypeError("A model's reply must have a Message as its `message`")
  if (usage) Object.assign(message, { metadata: { usage, ...(metrics && { metrics }), ...message.metadata } })
  return reply
}
