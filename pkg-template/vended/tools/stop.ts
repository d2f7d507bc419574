import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import type { LocalAgent } from '../../contract/agent.js'
import { AfterToolsEvent } from '../../contract/events.js'
import type { InvokableTool } from '../../contract/tool.js'
import { scopeOf } from '../../state/scope.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { type Naming, namingRules } from './naming.js'

export interface MakeStopOptions extends Naming {
  /** In characters. The default is 4,096. */
  maxMessageLength?: number
}

export interface StopInput {
  message?: string | null | undefined
}

export const DEFAULT_MAX_STOP_MESSAGE_LENGTH = 4096
export const DEFAULT_STOP_MESSAGE = 'Agent loop stopped.'
export const DEFAULT_STOP_DESCRIPTION =
  'Ends your work, once the other tools of this reply have finished. Use it when nothing is left that you can do.'

export function makeStop(options: MakeStopOptions = {}): InvokableTool<unknown, JSONValue> {
  is.checkOptions('makeStop', options, { ...namingRules, maxMessageLength: is.positiveInteger })
  const { name = 'stop', description = DEFAULT_STOP_DESCRIPTION } = options
  const { maxMessageLength: maxLength = DEFAULT_MAX_STOP_MESSAGE_LENGTH } = options
  const observed = new WeakSet<LocalAgent>()

  // The request to stop is read from the turn itself, which outlives a pause and a reload.
  const endTurn = (event: AfterToolsEvent) => {
    if (event.agent.toolRegistry.get(name) !== tool) return
    const hasSucceeded = (id: string) =>
      event.message.content.some(
        (block) => block.type === 'toolResultBlock' && block.toolUseId === id && block.status === 'success',
      )
    for (const block of scopeOf(event.agent).checkpoint.turn?.message.content ?? []) {
      if (block.type === 'toolUseBlock' && block.name === name && hasSucceeded(block.toolUseId)) {
        event.endTurn = lastWords(block.input as StopInput)
      }
    }
  }
  const observeAgent = (agent: LocalAgent) => {
    if (!observed.has(agent)) agent.addHook(AfterToolsEvent, endTurn)
    observed.add(agent)
  }
  const tool: InvokableTool<StopInput, JSONValue> = new ZodTool({
    name,
    description,
    inputSchema: schemaOf<StopInput>(
      objectOf({ message: { type: 'string', maxLength, description: 'Your last words to the user.' } }),
    ),
    idempotent: true,
    callback(input, context) {
      if (!context) throw new TypeError(`${name} works only in an agent's run`)
      // For an agent that got the tool after it was made.
      observeAgent(context.agent)
      return lastWords(input)
    },
  })
  return Object.assign(tool, { observeAgent })
}

function lastWords({ message }: StopInput): string {
  return message?.trim() ? message : DEFAULT_STOP_MESSAGE
}

/** Lets the model end the run, with no further model call. */
export const stop = /* @__PURE__ */ makeStop()
