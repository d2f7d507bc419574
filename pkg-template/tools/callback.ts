// How a callback's outcome becomes a tool's result.

import { toError } from '../base/errors.js'
import * as is from '../base/options.js'
import { drain } from '../base/streams.js'
import { JsonBlock, TextBlock } from '../content/blocks.js'
import { copyJson } from '../content/json.js'
import type { CallMarks } from '../content/marks.js'
import { ToolResultBlock, type ToolResultContent, toolResultContentFromData } from '../content/tool-result.js'
import {
  errorResult,
  type Tool,
  type ToolContext,
  ToolStreamEvent,
  type ToolStreamGenerator,
} from '../contract/tool.js'
import { InterruptError } from '../state/interrupt.js'
import { Deadline } from './deadline.js'

/** The options of every tool that is made from a callback. */
export interface CallbackOptions<TInput = unknown> {
  /** After this long, the call's `cancelSignal` aborts and the model gets an error result. There is no default. */
  timeoutMs?: number
  /** Says that running a call twice does no harm, so that a durable run may repeat one that a reload cut off. */
  idempotent?: boolean
  /** Pauses the run until a person approves the call. A function asks unless it gives `false`, and asks if it throws. */
  needsApproval?: boolean | ((input: TInput) => boolean | Promise<boolean>)
}

export const callbackRules = {
  name: /* @__PURE__ */ is.required(is.string),
  description: is.string,
  callback: /* @__PURE__ */ is.required(is.function),
  timeoutMs: is.positive,
  idempotent: is.boolean,
  needsApproval: /* @__PURE__ */ is.either(is.boolean, is.function),
}

/** Gives a tool the fields that the loop reads. Those that are off stay absent. */
export function setTraits(tool: Tool, { idempotent, needsApproval }: CallbackOptions<never>): void {
  Object.assign(tool, idempotent && { idempotent }, needsApproval && { asksFirst: needsApproval })
}

/** For `CallMarks.returned`. A result that a hook puts in another's place has none. */
export const returnedKinds = /* @__PURE__ */ new WeakMap<ToolResultBlock, CallMarks['returned']>()

type Call = (context: ToolContext | undefined) => unknown

/** Runs a callback for a model: whatever goes wrong becomes an error result. */
export async function* streamCallback(call: Call, context: ToolContext, timeoutMs?: number): ToolStreamGenerator {
  const { toolUseId } = context.toolUse
  try {
    const value = yield* progressOf(call, context, timeoutMs)
    const [content, kind] = toContent(value)
    const result = new ToolResultBlock({ toolUseId, status: 'success', content })
    returnedKinds.set(result, kind)
    return result
  } catch (thrown) {
    if (thrown instanceof InterruptError) throw thrown
    const error = toError(thrown)
    return errorResult(toolUseId, `Error: ${error.message}`, error)
  }
}

/** Runs a callback for the user's own code, and drops its progress. */
export function invokeCallback<T>(call: Call, context?: ToolContext, timeoutMs?: number): Promise<T> {
  return drain(progressOf(call, context, timeoutMs)) as Promise<T>
}

async function* progressOf(
  call: Call,
  context: ToolContext | undefined,
  timeoutMs: number | undefined,
): AsyncGenerator<ToolStreamEvent, unknown, undefined> {
  const deadline = timeoutMs ? new Deadline(timeoutMs, context) : undefined
  const inTime = <T>(work: () => T | Promise<T>) => deadline?.race(work) ?? work()
  const outcome = await inTime(() => call(deadline?.context ?? context))
  if (!isAsyncIterable(outcome)) return outcome
  const steps = outcome[Symbol.asyncIterator]()
  try {
    for (;;) {
      const step = await inTime(() => steps.next())
      if (step.done) return step.value
      yield new ToolStreamEvent({ data: step.value })
    }
  } finally {
    // If the run was abandoned, this lets the callback's own `finally` blocks run. One that hangs is not waited for.
    const closed = steps.return?.()
    if (deadline?.hasPassed) closed?.catch(() => {})
    else await closed
  }
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return is.isObject(value) && Symbol.asyncIterator in value
}

function toContent(value: unknown): [ToolResultContent[], CallMarks['returned']?] {
  const kind = typeof value
  if (value === undefined || value === null) return [[new TextBlock('null')]]
  if (kind === 'string' && value !== 'null') return [[new TextBlock(value as string)]]
  if (kind === 'string' || kind === 'number' || kind === 'boolean') return [[new TextBlock(String(value))], kind]

  const items = Array.isArray(value) ? value : [value]
  const blocks = asBlocks(items)
  if (blocks) return items.some(isBlockInstance) ? [blocks] : [blocks, items === value ? 'array' : 'object']
  const json = copyJson(value, 'tool result')
  // Bedrock takes only objects as JSON results.
  return [[new JsonBlock({ json: Array.isArray(json) ? { $value: json } : json })]]
}

/** The blocks that the items are or spell, if all of them do. `{ text: 5 }` is ordinary data. */
function asBlocks(items: unknown[]): ToolResultContent[] | undefined {
  const spellsBlock = (item: unknown) => is.isObject(item) && (isBlockInstance(item) || Object.keys(item).length === 1)
  if (items.length === 0 || !items.every(spellsBlock)) return undefined
  try {
    return Array.from(items, (item) => {
      const block = toolResultContentFromData(item as ToolResultContent)
      // The copy keeps later changes out of the history, and finds what JSON cannot hold.
      return block instanceof JsonBlock ? new JsonBlock({ json: copyJson(block.json) }) : block
    })
  } catch {
    return undefined
  }
}

function isBlockInstance(item: Record<string, unknown>): boolean {
  return typeof item.toJSON === 'function' && String(item.type).endsWith('Block')
}
