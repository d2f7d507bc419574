// Runs in the page: an agent with page tools, whose model makes the calls that a test gives it.
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { Agent, SessionManager } from 'belay-agents'
import { PageTools } from 'belay-agents/page'
import { IndexedDbStorage } from 'belay-agents/storage'
import { setupTracer } from 'belay-agents/telemetry'
import { ScriptedModel } from 'belay-agents/testing'

export { getAgentStore } from 'belay-agents/ui'

export async function start({ durable = true, ...options } = {}) {
  const replies = []
  const spans = new InMemorySpanExporter()
  const model = new ScriptedModel({ replies: () => replies.shift() ?? 'Over.' })
  const storage = new IndexedDbStorage()
  const sessionManager = new SessionManager({ sessionId: 'page', storage, durable })
  const agent = new Agent({ model, sessionManager, plugins: [new PageTools(options)] })
  await agent.initialize()

  const results = () => agent.messages.findLast(({ content }) => content[0].type === 'toolResultBlock').content
  const textOf = ({ status, content }) => `${status}: ${content.map(({ text }) => text).join('\n')}`
  /** The question that the run has paused on, or else its last results. */
  const outcome = ({ interrupts }) =>
    interrupts ? `asks: ${interrupts[0].reason}` : results().map(textOf).join('\n\n')

  async function ref(name, nth = 0) {
    const { content } = await agent.tool.page_read.invoke({}, { recordDirectToolCall: false })
    const line = content[0].text.split('\n').filter((line) => line.includes(`"${name}"`) && line.includes('[ref='))[nth]
    if (!line) throw new Error(`No "${name}" in:\n${content[0].text}`)
    return /ref=(\w+)/.exec(line)[1]
  }

  /** Each is `[tool, input]`. In an input, `on` and `nth` stand for the ref of an element, by its name. */
  async function turn(...calls) {
    const toolCalls = []
    for (const [name, { on, nth, ...input } = {}] of calls) {
      toolCalls.push({ name: `page_${name}`, input: on ? { ref: await ref(on, nth), ...input } : input })
    }
    replies.push({ toolCalls })
    return outcome(await agent.invoke('Go'))
  }

  return {
    agent,
    model,
    storage,
    ref,
    turn,
    call: (name, input) => turn([name, input]),
    resume: async () => outcome(await agent.resume()),
    async answer(response, more) {
      const interruptId = agent.pendingInterrupts[0].id
      return outcome(await agent.invoke([{ interruptResponse: { interruptId, response, ...more } }]))
    },
    highlighted: () => document.getAnimations().map(({ effect }) => effect.target.id),
    trace: () =>
      void setupTracer({ provider: new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }) }),
    traced: () =>
      JSON.stringify(spans.getFinishedSpans().map(({ attributes, events, status }) => [attributes, events, status])),
    async stored() {
      const values = await Promise.all((await storage.list('')).map((key) => storage.read(key)))
      return values.map((bytes) => new TextDecoder().decode(bytes)).join('\n')
    },
  }
}
