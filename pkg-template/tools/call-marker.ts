// Marks each call in the held reply as its hooks end, and tells the model what a person did to it.

import { TextBlock } from '../content/blocks.js'
import { type CallMarks, callMarks, markCall } from '../content/marks.js'
import { ToolResultBlock } from '../content/tool-result.js'
import type { AfterToolCallEvent, BeforeToolCallEvent, BeforeToolsEvent } from '../contract/events.js'
import { errorResult } from '../contract/tool.js'
import { interruptsOf } from '../state/asked-call.js'
import type { RunScope } from '../state/scope.js'
import { callIds, toolCalls } from '../state/tool-turn.js'
import { approves, refusals } from './approval.js'
import { returnedKinds } from './callback.js'

/** How a note to the model begins. */
export const NOTE = 'The user '

export class CallMarker {
  readonly #run: { readonly scope: RunScope }

  constructor(run: { readonly scope: RunScope }) {
    this.#run = run
  }

  /** A hook's `cancel` is a refusal if a guard set it, or if it follows an answer that was not a yes. */
  before(event: BeforeToolsEvent | BeforeToolCallEvent): void {
    const { checkpoint } = this.#run.scope
    const { turn } = checkpoint
    if (!turn) return
    const { askedId } = event as Partial<BeforeToolCallEvent>
    const wasDeclined = () =>
      interruptsOf(askedId, checkpoint).some(({ source, response = true }) => source === 'hook' && !approves(response))
    const refused = (!!event.cancel && (refusals.has(event) || wasDeclined())) || undefined
    const notBegun = (_: string, n: number) => !['started', 'done'].includes(turn.calls[n]?.state as string)
    for (const id of askedId === undefined ? callIds(turn.message).filter(notBegun) : [askedId]) {
      markCall(turn.message, id, { refused })
    }
  }

  /** Gives the result to keep. A tool that asked for itself, was told `false` and then failed counts as refused. */
  after({ toolUse: { toolUseId }, result }: AfterToolCallEvent): ToolResultBlock {
    const { checkpoint } = this.#run.scope
    const reply = checkpoint.turn?.message
    if (!reply || !Array.isArray(result?.content)) return result
    const wasRefused =
      callMarks(reply, toolUseId).refused ||
      interruptsOf(toolUseId, checkpoint).some(({ source, response }) => source !== 'hook' && response === false)
    const refused = (wasRefused && result.status === 'error') || undefined
    markCall(reply, toolUseId, { refused, returned: returnedKinds.get(result) } satisfies CallMarks)

    const note = this.#note(toolUseId)
    const isTold = result.content.some((block) => (block as TextBlock).text?.endsWith(note))
    return !note || isTold
      ? result
      : new ToolResultBlock({ ...result, content: [...result.content, new TextBlock(note)] })
  }

  /** For a result that the loop words itself. */
  errorResult(toolUseId: string, text: string): ToolResultBlock {
    const note = this.#note(toolUseId)
    return errorResult(toolUseId, note ? `${text}\n${note}` : text)
  }

  /** An edit is in the call too, but a server that keeps the conversation has the call as the model made it. */
  #note(toolUseId: string): string {
    const reply = this.#run.scope.checkpoint.turn?.message
    if (!reply) return ''
    const { edited, reason } = callMarks(reply, toolUseId)
    const input = edited && JSON.stringify(toolCalls(reply).find((call) => call.toolUseId === toolUseId)?.input)
    const lines = [input && `${NOTE}changed this call's input to: ${input}`, reason && `${NOTE}said: ${reason}`]
    return lines.filter(Boolean).join('\n')
  }
}
