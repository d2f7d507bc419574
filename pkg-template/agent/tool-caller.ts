import { ConcurrentInvocationError } from '../base/errors.js'
import * as is from '../base/options.js'
import { drain } from '../base/streams.js'
import { randomUuid } from '../base/uuid.js'
import { TextBlock, ToolUseBlock } from '../content/blocks.js'
import { copyJson, type JSONValue } from '../content/json.js'
import { markCall } from '../content/marks.js'
import { Message } from '../content/message.js'
import type { ToolResultBlock } from '../content/tool-result.js'
import type { LocalAgent } from '../contract/agent.js'
import type { ToolStreamGenerator } from '../contract/tool.js'
import type { InterruptParams } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import { returnedKinds } from '../tools/callback.js'

export interface DirectToolCallOptions {
  /** Whether to add the call and its result to the history. The default is true; during an invocation it must be false. */
  recordDirectToolCall?: boolean
}

/** Calls one tool with no model involved. Tool hooks and interventions do not run, and `needsApproval` does not ask. */
export interface ToolHandle {
  invoke(input?: JSONValue, options?: DirectToolCallOptions): Promise<ToolResultBlock>
  stream(input?: JSONValue, options?: DirectToolCallOptions): ToolStreamGenerator
}

/** An agent's tools by name, forgiving letter case and `_` for `-`. */
export type ToolCallerProxy = Record<string, ToolHandle>

/** @internal Makes `agent.tool`. */
export function createToolCaller(
  agent: LocalAgent & { readonly isInvoking: boolean },
  append: (messages: Message[]) => Promise<void>,
): ToolCallerProxy {
  async function* stream(name: string, input: JSONValue = {}, options?: DirectToolCallOptions): ToolStreamGenerator {
    is.checkOptions(`agent.tool.${name}`, options, { recordDirectToolCall: is.boolean })
    const record = options?.recordDirectToolCall ?? true
    if (record && agent.isInvoking) {
      throw new ConcurrentInvocationError(
        'A direct tool call cannot be recorded during an invocation. Pass { recordDirectToolCall: false }',
      )
    }
    const tool = agent.toolRegistry.resolve(name)
    const toolUse = { name: tool.name, toolUseId: `tooluse_${randomUuid()}`, input }
    // Copied first, so that input which the history cannot hold is refused before the tool does anything.
    const call = record && new ToolUseBlock({ ...toolUse, input: copyJson(input, 'tool input') })
    const result = yield* tool.stream({
      toolUse,
      agent,
      invocationState: {},
      cancelSignal: agent.cancelSignal,
      runScope: scopeOf(agent),
      interrupt,
    })
    if (call) {
      const reply = new Message({ role: 'assistant', content: [call] })
      markCall(reply, call.toolUseId, { returned: returnedKinds.get(result) })
      await append([
        reply,
        new Message({ role: 'user', content: [result] }),
        new Message({ role: 'assistant', content: [new TextBlock(`agent.tool.${tool.name} was called.`)] }),
      ])
    }
    return result
  }

  function handleFor(name: string): ToolHandle {
    return {
      stream: (input, options) => stream(name, input, options),
      invoke: (input, options) => drain(stream(name, input, options)),
    }
  }

  // With a `then`, the proxy would pass for a promise.
  return new Proxy(
    {},
    { get: (_, name) => (typeof name === 'string' && name !== 'then' ? handleFor(name) : undefined) },
  )
}

function interrupt<T>({ name, response }: InterruptParams): T {
  if (response !== undefined) return response as T
  throw new Error(`The tool raised the interrupt '${name}', but a direct call has no run to pause`)
}
