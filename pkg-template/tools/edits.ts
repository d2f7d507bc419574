// Checks the input that a person gives with an answer, before the answer is taken.

import { toError } from '../base/errors.js'
import { copyJson } from '../content/json.js'
import type { LocalAgent } from '../contract/agent.js'
import { type Issue, summarize } from '../contract/schema.js'
import type { Tool } from '../contract/tool.js'
import { askedCall } from '../state/asked-call.js'
import { scopeOf } from '../state/scope.js'
import { schemaProblem } from './schema-problem.js'

type Owner = LocalAgent & { initialize?(): unknown }

/** Rejects with a `TypeError` if the tool that the interrupt asks about would not take `input`. It changes nothing. */
export async function checkEdit(agent: LocalAgent, interruptId: string, input: unknown): Promise<void> {
  const { checkpoint } = scopeOf(agent)
  const interrupt = checkpoint.interrupts.get(interruptId)
  const call = interrupt && askedCall(interrupt, checkpoint)
  // Taking the answer says what is wrong with it.
  if (!call) return
  let owner: Owner | undefined = agent
  for (const name of call.via ?? []) {
    owner = (owner?.toolRegistry.get(name) as { agent?: Owner } | undefined)?.agent
    // Its plugins may bring the tool.
    await owner?.initialize?.()
  }
  await checkInput(owner?.toolRegistry.get(call.name), call.name, input)
}

/** Rejects with a `TypeError` that says what is wrong, if the tool would not take `input`. */
export async function checkInput(tool: Tool | undefined, name: string, input: unknown): Promise<void> {
  try {
    const json = copyJson(input, 'input')
    const problem = !tool?.parseInput && schemaProblem(tool?.toolSpec.inputSchema, json, 'input')
    if (problem) throw new Error(problem)
    await tool?.parseInput?.(json)
  } catch (cause) {
    const { message, issues } = toError(cause) as Error & { issues?: Issue[] }
    const said = issues?.map(summarize).map(({ path, message }) => `${['input', ...path].join('.')}: ${message}`)
    const error = new TypeError(`Tool '${name}' cannot take this input. ${said?.join('; ') ?? message}`, { cause })
    throw Object.assign(error, issues && { issues })
  }
}
