// What the tests of schemas share: every kind of model, and what each was sent.
import { Agent, tool } from 'belay-agents'
import { logs } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

/** Each row has `speaks`, the protocol on the wire, and `isOpenAi`. */
export const MODELS = [...Object.values(PROTOCOLS), AI_SDK.chatV4, AI_SDK.responsesV4, AI_SDK.chatV3].map((row) => {
  const speaks = row.wraps ?? row.name
  return { ...row, speaks, isOpenAi: speaks === 'chat' || speaks === 'responses' }
})

export const model = (name) => MODELS.find((row) => row.name === name)

const TOOLS_IN = {
  anthropic: ({ tools = [] }) => tools.map((each) => ({ ...each, schema: each.input_schema })),
  bedrock: ({ toolConfig }) =>
    (toolConfig?.tools ?? []).map(({ toolSpec }) => ({ ...toolSpec, schema: toolSpec.inputSchema.json })),
  chat: ({ tools = [] }) => tools.map((each) => ({ ...each.function, schema: each.function.parameters })),
  responses: ({ tools = [] }) => tools.map((each) => ({ ...each, schema: each.parameters })),
  google: ({ tools, toolConfig }) =>
    (tools?.[0].functionDeclarations ?? []).map(({ name, parametersJsonSchema: schema }) => {
      return { name, schema, strict: toolConfig?.functionCallingConfig.mode === 'VALIDATED' }
    }),
}

/** A request's tools, as `{ name, schema, strict }`. */
export const toolsIn = ({ speaks }, { json }) => TOOLS_IN[speaks](json)

/** An agent whose model gets `replies` in turn, with a tool for each of `schemas`. `ran` collects their input. */
export async function stage(row, schemas, replies, { settings, ...config } = {}) {
  logs.length = 0
  const fetch = stubFetch(row, ...replies.map((reply) => (reply.calls || reply.deltas ? row.wire.reply(reply) : reply)))
  const ran = []
  const tools = Object.entries(schemas).map(([name, inputSchema]) =>
    tool({ name, description: 'A tool.', inputSchema, callback: (input) => ran.push(input) }),
  )
  const agent = new Agent({ model: await row.belay({ fetch, ...settings }), tools, retryStrategy: null, ...config })
  return { agent, ran, tools, requests: fetch.requests }
}

export const DONE = { deltas: ['Done.'] }

/** The tool as it is sent for one schema. */
export async function sentAs(row, schema, settings, name = 'odd') {
  const { agent, requests } = await stage(row, { [name]: schema }, [DONE], { settings })
  await agent.invoke('Go')
  return toolsIn(row, requests[0])[0]
}

/** Runs a prompt, and gives its result with the text and the tool input that were streamed. */
export async function watch(agent, options) {
  const seen = { text: '', input: '' }
  for await (const { type, event, result } of agent.stream('Go', options)) {
    if (type === 'agentResultEvent') seen.result = result
    if (event?.delta?.type === 'textDelta') seen.text += event.delta.text
    if (event?.delta?.type === 'toolUseInputDelta') seen.input += event.delta.input
  }
  return seen
}

/** Each object in a schema, at any depth. */
export function* objectsIn(value) {
  if (typeof value !== 'object' || value === null) return
  if (!Array.isArray(value)) yield value
  for (const inner of Object.values(value)) yield* objectsIn(inner)
}
