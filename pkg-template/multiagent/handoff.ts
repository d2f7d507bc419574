// The structured output by which a swarm's agent answers, or passes the work on.
import { isObject } from '../base/options.js'
import { definedFields, type JSONValue } from '../content/json.js'
import type { StandardSchema } from '../contract/schema.js'
import type { Node } from './nodes.js'
import type { NodeResult } from './results.js'

export interface Handoff {
  agentId?: string
  message: string
  context?: Record<string, JSONValue>
}

export function handoffIn(result: NodeResult | undefined): Handoff | undefined {
  const output = result?.structuredOutput
  return isObject(output) && typeof output.message === 'string' ? (output as unknown as Handoff) : undefined
}

export function handoffSchema(others: Node[]): StandardSchema<unknown, Handoff> {
  const ids = others.map(({ id }) => id)
  const list = others.map(({ id, config: { description } }) => `\n- ${id}${description ? `: ${description}` : ''}`)
  const who = `The agent that takes over. Leave it out if the work is done. The agents are:${list.join('')}`
  const schema = {
    type: 'object',
    properties: {
      ...(ids.length > 0 && { agentId: { type: 'string', enum: ids, description: who } }),
      message: { type: 'string', description: 'All that the next agent will be told, or else the final answer.' },
      context: { type: 'object', additionalProperties: true, description: 'Data for the next agent.' },
    },
    required: ['message'],
    additionalProperties: false,
    description: 'It either hands the work to another agent or ends it.',
  }
  const validate = (value: unknown) => {
    const given = isObject(value) ? value : {}
    // Many models write null for a field that they mean to leave out.
    const handoff = { agentId: given.agentId ?? undefined, message: given.message, context: given.context ?? undefined }
    const { agentId, message, context } = handoff
    const faults = {
      agentId: agentId !== undefined && !ids.includes(agentId as string) && `Leave it out, or give one of [${ids}]`,
      message: typeof message !== 'string' && 'It must be a string',
      context: context !== undefined && !isObject(context) && 'It must be an object',
    }
    const issues = Object.entries(faults).flatMap(([key, message]) => (message ? { path: [key], message } : []))
    return issues.length > 0
      ? { issues }
      : { value: definedFields(handoff, 'agentId', 'message', 'context') as Handoff }
  }
  return { '~standard': { vendor: 'belay', validate, jsonSchema: { input: () => schema } } }
}
