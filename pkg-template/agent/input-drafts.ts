import type { ToolUseBlock } from '../content/blocks.js'
import { copyJson, isSameJson, type JSONValue } from '../content/json.js'
import { type ToolTurn, toolCalls } from '../state/tool-turn.js'

/** Hooks and tools edit a copy of a call's input, so that a call which restarts does not meet its earlier edits. */
export class InputDrafts {
  readonly #drafts = new Map<ToolUseBlock, JSONValue>()

  open(input: JSONValue, turn: ToolTurn | undefined): JSONValue {
    const call = turn && toolCalls(turn.message).find((block) => block.input === input)
    if (!call) return input
    const draft = copyJson(input)
    this.#drafts.set(call, draft)
    return draft
  }

  /** Once the call has its result, the edits reach the reply, as they do in Strands. */
  keep(toolUseId: string): void {
    for (const [call, input] of this.#drafts) {
      if (call.toolUseId === toolUseId && !isSameJson(call.input, input)) Object.assign(call, { input })
    }
  }

  clear(): void {
    this.#drafts.clear()
  }
}
