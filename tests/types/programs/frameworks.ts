import { Agent, type Graph, type Model, SessionManager } from 'belay-agents'
import * as react from 'belay-agents/react'
import { IndexedDbStorage } from 'belay-agents/storage'
import * as svelte from 'belay-agents/svelte'
import { type AgentStore, type ChatNode, createThreads, getAgentStore, type Thread } from 'belay-agents/ui'
import * as vue from 'belay-agents/vue'
import type { Snippet } from 'svelte'
import { reactive, ref } from 'vue'
import { z } from 'zod'
import { typeOf } from './expect.js'

declare const agent: Agent
declare const model: Model
declare const store: AgentStore

const inputSchema = z.object({ rows: z.array(z.object({ id: z.number() })), note: z.string().default('') })
type Input = z.input<typeof inputSchema>
const base = { name: 'mark', description: 'Marks rows', inputSchema }

react.useTool({
  ...base,
  needsApproval: ({ rows }) => rows.length > 1,
  callback: async ({ rows, note }) => ({ marked: rows.length, note }),
  render(call) {
    if (call.status === 'success') typeOf(call.output).is<{ marked: number; note: string }>(true)
    if (call.status === 'paused') void call.approve({ input: { ...call.input, note: 'Checked' } })
    // @ts-expect-error The rows may not have come yet.
    call.input.rows.length
    // @ts-expect-error An edit is a whole input.
    void call.approve({ input: { note: '' } })
    typeOf(call.input.rows?.[0]?.id).is<number | undefined>(true)
    return call.output?.marked
  },
})

react.useTool({
  name: 'count',
  description: 'Counts',
  async *callback() {
    yield 'half'
    return 1
  },
  render: ({ status, output }) => status === 'success' && output.toFixed(),
})

react.useTool({ ...base, inputSchema: { type: 'object' }, callback: (input) => typeOf(input).is<unknown>(true) })
// @ts-expect-error The schema has no such field.
react.useTool({ ...base, callback: ({ columns }) => columns })

typeOf(react.useAgent(agent).agent).is<Agent>(true)
typeOf(react.useAgent(() => new Agent({ model })).agent).is<Agent>(true)
typeOf(react.useAgent().agent).is<Agent | undefined>(true)
typeOf(react.useAgent(store).send).is<AgentStore['send']>(true)

vue.useTool(() => ({
  ...base,
  callback: ({ rows }) => rows.length,
  render: (call) => (call.status === 'success' ? call.output.toFixed() + call.input.rows.length : ''),
}))
typeOf(vue.useAgent(ref(agent)).busy.value).is<boolean>(true)

const state = reactive({ agent, model, storage: new IndexedDbStorage(), session: new SessionManager({}) })
getAgentStore(ref(agent).value)
new Agent({ model: state.model, sessionManager: state.session, storage: state.storage, tools: [state.agent] })

declare const card: Snippet<[svelte.ToolCallProps<Input, number>]>
svelte.useTool({ ...base, callback: ({ rows }) => rows.length, render: card })
// @ts-expect-error The snippet draws a number.
svelte.useTool({ ...base, callback: () => 'text', render: card })
typeOf(svelte.useAgent(() => store).busy).is<boolean>(true)

const threads = createThreads({
  storage: state.storage,
  createAgent: (sessionManager) => new Agent({ sessionManager }),
})
typeOf(react.useThreads(threads, 'id').agent).is<Agent | undefined>(true)
typeOf(vue.useThreads(threads, ref('id')).threads.value).is<readonly Thread[]>(true)
typeOf(svelte.useThreads(threads).create).is<typeof threads.create>(true)

const planner = new Agent({ model, structuredOutputSchema: z.object({ title: z.string() }) })
typeOf(getAgentStore(planner).getSnapshot().output?.title).is<string | undefined>(true)
typeOf(react.useAgent(() => planner).output?.title).is<string | undefined>(true)
typeOf(react.useAgent<{ title: string }>().output?.title).is<string | undefined>(true)
typeOf(vue.useAgent(planner).output.value?.title).is<string | undefined>(true)
typeOf(svelte.useAgent(planner).output?.title).is<string | undefined>(true)

declare const graph: Graph
typeOf(getAgentStore(graph).getSnapshot().nodes).is<readonly ChatNode[]>(true)
typeOf(react.useAgent(() => graph).nodes).is<readonly ChatNode[]>(true)
typeOf(vue.useAgent(ref(graph)).nodes.value).is<readonly ChatNode[]>(true)
typeOf(svelte.useAgent(graph).nodes).is<readonly ChatNode[]>(true)
// @ts-expect-error An agent has no nodes.
react.useAgent(agent).nodes
