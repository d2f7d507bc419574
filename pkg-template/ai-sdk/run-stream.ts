import type { FinishReason, UIMessage, UIMessageChunk } from 'ai'
import { toError } from '../base/errors.js'
import type { AgentStore, ChatState } from '../ui/types.js'
import { ChunkWriter } from './chunks.js'
import { answerIdOf, metadataOf, outputOf, type Turn } from './to-kit.js'

/** What a request of the kit's has set going. */
export interface Run {
  /** Resolves when it has ended or paused. It rejects if the store refused it. */
  ended: Promise<unknown>
  /** The turn that it writes, once the state has that. */
  turnIn(state: ChatState): Turn | undefined
  /** The kit's message that it adds to. Without one, the stream has the whole of the turn. */
  continued?: UIMessage
}

const FINISH_REASONS: Record<string, FinishReason> = {
  endTurn: 'stop',
  stopSequence: 'stop',
  toolUse: 'stop',
  maxTokens: 'length',
  modelContextWindowExceeded: 'length',
  limitOutputTokens: 'length',
  limitTotalTokens: 'length',
  contentFiltered: 'content-filter',
  guardrailIntervened: 'content-filter',
  refusal: 'content-filter',
}

export function streamOf(store: AgentStore, { ended, turnIn, continued }: Run): ReadableStream<UIMessageChunk> {
  let queue: ReadableStreamDefaultController<UIMessageChunk> | undefined
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      queue = controller
    },
    cancel() {
      queue = undefined
    },
  })
  const write = (chunk: UIMessageChunk) => queue?.enqueue(chunk)
  const writer = new ChunkWriter(write, continued)
  let hasStarted = !!continued

  /** Questions wait for the end: until then, one that has just been answered may still be in the state. */
  function update(isLast = false): Turn | undefined {
    const state = store.getSnapshot()
    const turn = turnIn(state)
    const hasOutput = isLast && outputOf(state) !== undefined
    if (!turn || !(hasStarted || turn.replies.length > 0 || hasOutput)) return undefined
    if (!hasStarted) write({ type: 'start', messageId: answerIdOf(turn) })
    hasStarted = true
    writer.update(turn.replies, isLast ? state.approvals : undefined)
    return turn
  }

  function finish(): void {
    const turn = update(true)
    const state = store.getSnapshot()
    const { status } = state
    writer.endStep()
    if (turn) write({ type: 'message-metadata', messageMetadata: metadataOf(turn, outputOf(state)) })
    if (status.type === 'failed') throw status.error
    const reason = status.type === 'idle' ? status.result?.stopReason : undefined
    if (reason === 'cancelled') write({ type: 'abort' })
    else
      write({
        type: 'finish',
        finishReason: status.type === 'paused' ? 'tool-calls' : (FINISH_REASONS[reason ?? ''] ?? 'other'),
      })
  }

  const unsubscribe = store.subscribe(() => queue && update())
  void ended
    .finally(unsubscribe)
    .then(finish)
    .catch((error) => write({ type: 'error', errorText: toError(error).message }))
    .then(() => queue?.close())
  return stream
}
