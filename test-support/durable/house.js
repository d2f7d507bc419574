// A run with children for the tests to cut: two at once, one with a child of its own, and at the end a delegate.
// It runs in Node and in pages. `note` is told of all that the world outside the agents sees.
import * as belay from 'belay-agents'
import { reply, says, toolUse } from '../agents/script.js'

const OUTPUT = 'strands_structured_output'
const newId = () => Math.random().toString(36).slice(2)

/** Makes the calls of each turn, and then repeats the results that it was given. It answers from the history alone. */
class Worker extends belay.Model {
  constructor(name, turns, note) {
    super()
    Object.assign(this, { name, turns, note })
  }
  updateConfig() {}
  getConfig() {
    return { modelId: this.name, contextWindowLimit: 100_000 }
  }
  async *stream(messages, { toolSpecs = [] }) {
    const turn = messages.filter(({ role }) => role === 'assistant').length
    this.note(`asked ${this.name} ${turn}`)
    const results = messages.flatMap(({ content }) => content.filter(({ type }) => type === 'toolResultBlock'))
    const report = `${this.name}(${results.map(({ content: [first] }) => first.text ?? first.json.report).join(', ')})`
    const call = (name, input) => toolUse(name, `${name}-${newId()}`, JSON.stringify(input))
    if (this.turns[turn]) yield* reply('toolUse', ...this.turns[turn].map((name) => call(name, { input: 'Go' })))
    else if (toolSpecs.some(({ name }) => name === OUTPUT)) yield* reply('toolUse', call(OUTPUT, { report }))
    else yield* says(report)
  }
}

const reportSchema = {
  '~standard': {
    version: 1,
    vendor: 'test',
    validate: (value) => ({ value }),
    jsonSchema: { input: () => ({ type: 'object', properties: { report: { type: 'string' } } }) },
  },
}

/** `work(name)` is awaited inside each tool. Other options go to the SessionManager. */
export function houseAgent({ note = () => {}, work = () => {}, ...session }) {
  const tool = (name, options) =>
    belay.tool({
      name,
      description: 'A job.',
      ...options,
      async callback() {
        note(`ran ${name}`)
        if (name === 'measure') await steer()
        await work(name)
        return `${name} ok`
      },
    })
  const agentOf = (name, turns, tools, config) =>
    new belay.Agent({ name, model: new Worker(name, turns, note), tools, ...config })

  const supplier = agentOf('supplier', [['quote'], ['pay']], [tool('quote', { idempotent: true }), tool('pay')], {
    structuredOutputSchema: reportSchema,
  })
  supplier.addHook(belay.BeforeToolCallEvent, (event) => {
    if (event.toolUse.name === 'pay' && event.interrupt({ name: 'approve' }) !== 'yes') event.cancel = true
  })
  const plumber = agentOf('plumber', [['measure', 'supplier']], [tool('measure'), supplier])
  // Its second call is answered at once, from what it remembers of the first.
  const painter = agentOf('painter', [['paint']], [tool('paint')]).asTool({ preserveContext: true })
  const clerk = agentOf('clerk', [['file']], [tool('file')]).asTool({ delegate: true })
  const sessionManager = new belay.SessionManager({ durable: true, ...session })
  const turns = [['plumber', 'painter'], ['painter'], ['clerk']]
  const agent = agentOf('owner', turns, [plumber, painter, clerk], { sessionManager })

  async function steer() {
    const text = `steer-${newId()}`
    await agent.steer(text)
    note(`steered ${text}`)
  }
  // Between a reply and its results, where the history is in no state to be stored.
  agent.addHook(belay.MessageAddedEvent, ({ message }) => (message.content[0].name === 'painter' ? steer() : undefined))
  for (const child of [supplier, plumber, painter.agent, clerk.agent]) {
    child.addHook(belay.ToolResultEvent, ({ result }) => {
      if (result.content[0].text?.endsWith(' ok')) note(`saw ${result.content[0].text}`)
    })
  }
  return agent
}
