// How a callback's outcome becomes a tool's result.
import {
  copyJson,
  JsonBlock,
  TextBlock,
  ToolResultBlock,
  type ToolResultContent,
  toolResultContentFromData,
} from '../content/index.js'
import { toError } from '../errors.js'
import { isObject } from '../options.js'
import { errorResult, ToolStreamEvent, type ToolStreamGenerator } from './tool.js'

/** Runs a callback for a model: whatever goes wrong becomes an error result. */
export async function* streamCallback(toolUseId: string, call: () => unknown): ToolStreamGenerator {
  try {
    const value = yield* progressOf(call)
    return new ToolResultBlock({ toolUseId, status: 'success', content: toContent(value) })
  } catch (thrown) {
    const error = toError(thrown)
    return errorResult(toolUseId, `Error: ${error.message}`, error)
  }
}

/** Runs a callback for the user's own code, and drops its progress. */
export async function invokeCallback<T>(call: () => unknown): Promise<T> {
  const progress = progressOf(call)
  let step = await progress.next()
  while (!step.done) step = await progress.next()
  return step.value as T
}

async function* progressOf(call: () => unknown): AsyncGenerator<ToolStreamEvent, unknown, undefined> {
  const outcome = await call()
  if (!isAsyncIterable(outcome)) return outcome
  const steps = outcome[Symbol.asyncIterator]()
  try {
    for (;;) {
      const step = await steps.next()
      if (step.done) return step.value
      yield new ToolStreamEvent({ data: step.value })
    }
  } finally {
    // If the run was abandoned, this lets the callback's own `finally` blocks run.
    await steps.return?.()
  }
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return isObject(value) && Symbol.asyncIterator in value
}

function toContent(value: unknown): ToolResultContent[] {
  if (value === undefined || value === null) return [new TextBlock('null')]
  if (['string', 'number', 'boolean'].includes(typeof value)) return [new TextBlock(String(value))]

  const blocks = asBlocks(Array.isArray(value) ? value : [value])
  if (blocks) return blocks
  const json = copyJson(value, 'tool result')
  // Bedrock takes only objects as JSON results.
  return [new JsonBlock({ json: Array.isArray(json) ? { $value: json } : json })]
}

/** The blocks that the items are or spell, if all of them do. `{ text: 5 }` is ordinary data. */
function asBlocks(items: unknown[]): ToolResultContent[] | undefined {
  const spellsBlock = (item: unknown) => isObject(item) && (isBlockInstance(item) || Object.keys(item).length === 1)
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
