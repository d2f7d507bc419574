// Checks the input that a person gives with an answer, before the answer is taken.

import { toError } from '../base/errors.js'
import { isObject } from '../base/options.js'
import { copyJson, isSameJson, type JSONSchema, type JSONValue } from '../content/json.js'
import type { LocalAgent } from '../contract/agent.js'
import type { Tool } from '../contract/tool.js'
import { askedCall } from '../state/asked-call.js'
import { scopeOf } from '../state/scope.js'

/** Rejects with a `TypeError` if the tool that the interrupt asks about would not take `input`. It changes nothing. */
export async function checkEdit(agent: LocalAgent, interruptId: string, input: unknown): Promise<void> {
  const { checkpoint } = scopeOf(agent)
  const interrupt = checkpoint.interrupts.get(interruptId)
  const call = interrupt && askedCall(interrupt, checkpoint)
  // Taking the answer says what is wrong with it.
  if (!call) return
  let owner: LocalAgent | undefined = agent
  for (const name of call.via ?? []) {
    const child = owner?.toolRegistry.get(name) as { agent?: LocalAgent & { initialize?(): unknown } } | undefined
    // Its plugins may bring the tool.
    await child?.agent?.initialize?.()
    owner = child?.agent
  }
  const tool: Tool | undefined = owner?.toolRegistry.get(call.name)
  try {
    const json = copyJson(input, 'input')
    if (tool?.parseInput) await tool.parseInput(json)
    else checkShape(tool?.toolSpec.inputSchema, json, 'input')
  } catch (cause) {
    const { message, issues } = toError(cause) as Error & { issues?: { path?: unknown[]; message: string }[] }
    const said = issues?.map((issue) => `${['input', ...(issue.path ?? []).map(keyOf)].join('.')}: ${issue.message}`)
    const error = new TypeError(`Tool '${call.name}' cannot take this input. ${said?.join('; ') ?? message}`, { cause })
    throw Object.assign(error, issues && { issues })
  }
}

const keyOf = (step: unknown) => String(isObject(step) ? step.key : step)

/** The rules of a plain JSON Schema that a form is likely to break. A whole validator would outweigh the feature. */
function checkShape(schema: JSONSchema | undefined, value: JSONValue, path: string): void {
  if (!isObject(schema)) return
  const rules = schema as Record<string, never>
  const kind = Array.isArray(value) ? 'array' : value === null ? 'null' : typeof value
  const breaks = {
    type: (type: string | string[]) =>
      ![type].flat().some((each) => each === kind || (each === 'integer' && Number.isInteger(value))),
    enum: (options: JSONValue[]) => !options.some((option) => isSameJson(option, value)),
    minimum: (least: number) => typeof value === 'number' && value < least,
    maximum: (most: number) => typeof value === 'number' && value > most,
    required: (keys: string[]) => isObject(value) && Array.isArray(keys) && !keys.every((key) => key in value),
  }
  for (const [rule, isBroken] of Object.entries(breaks)) {
    const wanted = rules[rule] as never
    if (wanted !== undefined && isBroken(wanted)) throw new Error(`${path}: expected ${rule} ${JSON.stringify(wanted)}`)
  }
  if (typeof value !== 'object' || !value) return
  for (const [key, item] of Object.entries(value)) {
    checkShape(kind === 'array' ? rules.items : rules.properties?.[key], item, `${path}.${key}`)
  }
}
