// The page's half of soak.js. It keeps nothing of a run that went well, so any growth in memory is Belay's.
import { Agent, tool } from 'belay-agents'
import { expectedOf, lookUp } from '../test-support/faults/script.js'
import { PROTOCOLS } from '../test-support/providers/protocols.js'

/** Made once and kept, as a page keeps its model. */
let models

/** Makes the runs numbered `from` up to `to`, each with a new agent, and gives what went wrong. */
export async function runMany({ endpoints, from, to, agents }) {
  models ??= await Promise.all(endpoints.map(({ protocol, url }) => PROTOCOLS[protocol].belay({ url })))
  const mishaps = []
  let next = from
  async function work() {
    while (next < to) {
      const [prompt, turn] = [`run ${next}`, next++ % models.length]
      const { protocol } = endpoints[turn]
      for (const [kind, detail] of await runOnce(models[turn], prompt)) mishaps.push({ kind, prompt, protocol, detail })
    }
  }
  await Promise.all(Array.from({ length: agents }, work))
  return mishaps
}

/** Gives a `[kind, detail]` for each thing that went wrong. */
async function runOnce(model, prompt) {
  const toolInputs = []
  const mishaps = []
  try {
    const { answer, shown } = await watch(new Agent({ model, tools: [tool(lookUp(toolInputs))] }).stream(prompt))
    const seen = JSON.stringify({ answer, shown, toolInputs })
    if (seen !== JSON.stringify(expectedOf(prompt))) mishaps.push(['wrong', seen])
  } catch (error) {
    mishaps.push(['lost', String(error)])
  }
  if (toolInputs.length > 1) mishaps.push(['repeated', JSON.stringify(toolInputs)])
  return mishaps
}

/** Follows a run as a page that honours `discard` does. */
async function watch(events) {
  let [answer, shown, draft] = ['', '', '']
  for await (const event of events) {
    if (event.event?.delta?.type === 'textDelta') draft += event.event.delta.text
    if (event.type === 'modelRetryEvent' && event.discard) draft = ''
    if (event.type === 'modelMessageEvent') [shown, draft] = [shown + draft, '']
    if (event.type === 'agentResultEvent') answer = String(event.result)
  }
  return { answer, shown }
}
