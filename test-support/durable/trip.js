// The run that the tests cut: three tools at once, one of which needs approval, and then a fourth.
// It runs in Node and in pages. `note` is told of all that the world outside the agent sees.
import * as belay from 'belay-agents'
import { reply, says, toolUse } from '../agents/script.js'

export const PROMPT = 'Plan my trip'
const TURNS = [['search', 'book', 'pay'], ['notify']]

/** Answers from the history alone, as a model does, and with new ids each time. */
class Planner extends belay.Model {
  constructor(note) {
    super()
    this.note = note
  }
  updateConfig() {}
  getConfig() {
    return { modelId: 'planner', contextWindowLimit: 100_000 }
  }
  async *stream(messages) {
    const turn = messages.filter(({ role }) => role === 'assistant').length
    this.note(`asked ${turn}`)
    const calls = TURNS[turn]?.map((name) => toolUse(name, `${name}-${Math.random().toString(36).slice(2)}`))
    yield* calls ? reply('toolUse', ...calls) : says('All done')
  }
}

/** `work(name)` is awaited inside each tool. With an `id` it is a graph's node. Other options go to the SessionManager. */
export function tripAgent({ id, note = () => {}, work = () => {}, ...session }) {
  const tools = TURNS.flat().map((name) =>
    belay.tool({
      name,
      description: 'A part of a trip.',
      idempotent: name === 'search',
      async callback(_input, { agent }) {
        note(`ran ${name}`)
        await work(name)
        agent.appState.set(name, 'done')
        return `${name} ok`
      },
    }),
  )
  const sessionManager = id ? undefined : new belay.SessionManager({ durable: true, ...session })
  const agent = new belay.Agent({ id, model: new Planner(note), tools, sessionManager })
  agent.addHook(belay.BeforeToolCallEvent, (event) => {
    if (event.toolUse.name === 'pay' && event.interrupt({ name: 'approve' }) !== 'yes') event.cancel = true
  })
  return agent
}

/** Does what a page does when it loads: whatever is left. Gives the state that it found, and the one that it left. */
export async function carryOn(agent, note = () => {}) {
  await agent.initialize()
  const found = stateOf(agent)
  for (let events = nextRun(agent, note); events; events = nextRun(agent, note)) {
    for await (const { type, result } of events) {
      if (type === 'toolResultEvent' && result.status === 'success') note(`saw ${result.content[0].text}`)
    }
  }
  return { found, left: stateOf(agent) }
}

function nextRun(agent, note) {
  if (agent.pendingInterrupts.length > 0) {
    note('approved')
    return agent.stream(
      agent.pendingInterrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response: 'yes' } })),
    )
  }
  if (agent.unfinished) return agent.resumeStream()
  return agent.messages.length === 0 ? agent.stream(PROMPT) : undefined
}

export function stateOf({ messages, appState, unfinished, pendingInterrupts }) {
  const brief = (block) => block.text ?? (block.name ? `${block.name}()` : block.content.map(brief).join())
  return {
    history: messages.map(({ content }) => content.map(brief)),
    appState: appState.getAll(),
    unfinished,
    pending: pendingInterrupts.map(({ name }) => name),
  }
}
