import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import type { InvokableTool } from '../../contract/tool.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { type Naming, namingRules } from './naming.js'

export type MakeHandoffToUserOptions = Naming

export interface HandoffToUserInput {
  message: string
}

/** The interrupt's `name`, whatever the tool is called. Its `reason` is the model's message. */
export const HANDOFF_INTERRUPT_NAME = 'strands:handoff-to-user'

const DESCRIPTION = 'Puts a question to the user, and gives their answer. Use it when you cannot go on without them.'

export function makeHandoffToUser(
  options: MakeHandoffToUserOptions = {},
): InvokableTool<HandoffToUserInput, JSONValue> {
  is.checkOptions('makeHandoffToUser', options, namingRules)
  const { name = 'handoff_to_user', description = DESCRIPTION } = options
  return new ZodTool({
    name,
    description,
    inputSchema: schemaOf<HandoffToUserInput>(
      objectOf({ message: { type: 'string', description: 'What the user is shown.' } }, 'message'),
      ({ message }) => !message.trim() && 'The message must not be blank',
    ),
    idempotent: true,
    callback({ message }, context) {
      if (!context) throw new TypeError(`${name} works only in an agent's run`)
      return context.interrupt({ name: HANDOFF_INTERRUPT_NAME, reason: message })
    },
  })
}

/** Pauses the run with a question. The answer to the interrupt is the tool's result. */
export const handoffToUser = /* @__PURE__ */ makeHandoffToUser()
