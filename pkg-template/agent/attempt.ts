import { cloneSystemPrompt, copyJson, Message } from '../content/index.js'
import { ModelError } from '../errors.js'
import { toModelError } from '../models/failure.js'
import type { Model, StreamAggregatedResult, StreamOptions } from '../models/model.js'
import { type NativeCall, NativeModel } from '../models/native.js'
import { ReplyBuilder, type ReplyItem } from '../models/reply.js'
import { modelsThatAnswered } from '../retry/plan.js'
import type { ToolSpec } from '../tools/index.js'

/** One attempt on a model, as Rust pulls it. */
export function startAttempt(model: Model, messages: Message[], options: StreamOptions): DirectAttempt | ModelAttempt {
  const nativeCall = NativeModel.directCall(model, messages, options)
  return nativeCall ? new DirectAttempt(nativeCall) : new ModelAttempt(model, messages, options)
}

/** Rust makes the call itself, and has only the reply's objects built here. */
class DirectAttempt extends ReplyBuilder {
  readonly nativeCall: NativeCall

  constructor(nativeCall: NativeCall) {
    super()
    this.nativeCall = nativeCall
  }

  close(): void {}
}

/** Goes through the model's own `streamAggregated`. */
class ModelAttempt {
  readonly #model: Model
  readonly #signal: AbortSignal | undefined
  readonly #start: () => AsyncIterator<ReplyItem, StreamAggregatedResult>
  #stream: AsyncIterator<ReplyItem, StreamAggregatedResult> | undefined

  constructor(model: Model, messages: Message[], options: StreamOptions) {
    this.#model = model
    this.#signal = options.cancelSignal
    // The model gets copies, so that it cannot change the agent's own.
    const history = (JSON.parse(JSON.stringify(messages)) as []).map(Message.fromJSON)
    const copies = { ...options, toolSpecs: copyJson(options.toolSpecs) as unknown as ToolSpec[] }
    if (copies.systemPrompt) copies.systemPrompt = cloneSystemPrompt(copies.systemPrompt)
    this.#start = () => model.streamAggregated(history, copies)
  }

  async next(): Promise<IteratorResult<ReplyItem[], StreamAggregatedResult>> {
    const isMidReply = this.#stream !== undefined
    try {
      this.#stream ??= this.#start()
      const step = await this.#stream.next()
      modelsThatAnswered.add(this.#model)
      return step.done ? { done: true, value: withUsage(step.value) } : { value: [step.value] }
    } catch (thrown) {
      if (thrown instanceof ModelError && thrown.statusCode) modelsThatAnswered.add(this.#model)
      throw toModelError(thrown, isMidReply, this.#signal)
    }
  }

  /** Lets the model's `finally` blocks run. It is not awaited: a model that hangs must not hold up a cancel. */
  close(): void {
    this.#stream?.return?.().catch(() => {})
  }
}

/** Limits and metrics read the message, which an overriding `streamAggregated` may have built without its usage. */
function withUsage(reply: StreamAggregatedResult): StreamAggregatedResult {
  const { message, metadata: { usage, metrics } = {} } = reply
  if (usage) Object.assign(message, { metadata: { usage, ...(metrics && { metrics }), ...message.metadata } })
  return reply
}
