// Agents for graphs and swarms, and a record of what a run shows. `sdk` has a package's root and its `multiagent`.
import * as root from 'belay-agents'
import * as multiagent from 'belay-agents/multiagent'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { reply, says, toolUse } from '../../test-support/agents/script.js'

export const belay = { ...root, ...multiagent }

export const uses = (name, id, input = {}) => reply('toolUse', toolUse(name, id, JSON.stringify(input)))
export const hands = (output) => uses('strands_structured_output', 'out', output)
export const asks = (sdk) => toolOf(sdk, 'ask', (_, { interrupt }) => interrupt({ name: 'sure', reason: 'why' }))
export const answering = ({ interrupts }, response = 'yes') =>
  interrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response } }))
export const textOf = ({ content }) => content.map(({ text }) => text).join('|')

/** With no `replies`, it says "a1", "a2" and so on. */
export function member(sdk, id, replies = [1, 2, 3].map((n) => says(id + n)), config = {}) {
  return agentOf(sdk, replies, { id, retryStrategy: null, ...config })
}

/** A step of a reply that waits until the orchestrator has closed another node's call. */
export function turns(sdk) {
  const closed = new Map()
  const of = (id) => {
    if (!closed.has(id)) {
      const entry = {}
      entry.promise = new Promise((resolve) => (entry.resolve = resolve))
      closed.set(id, entry)
    }
    return closed.get(id)
  }
  return {
    after: (id) => () => of(id).promise,
    name: 'turns',
    initMultiAgent: (orchestrator) => void orchestrator.addHook(sdk.AfterNodeCallEvent, (e) => of(e.nodeId).resolve()),
  }
}

const VARYING = ['duration', 'startTime', 'createdAt', 'trackingId']
export const steady = (value) => JSON.parse(JSON.stringify(value, (key, item) => (VARYING.includes(key) ? 0 : item)))

/** The run's own events, each node's apart since their interleaving is a race, and the result or the error. */
export async function watch(stream) {
  const seen = { events: [], inside: {} }
  try {
    for (;;) {
      const { done, value: event } = await stream.next()
      if (done) return { ...seen, result: steady(event) }
      if (event.type === 'nodeStreamUpdateEvent') {
        seen.inside[event.nodeId] ??= []
        seen.inside[event.nodeId].push(`${event.nodeType} ${event.inner.source} ${event.inner.event.type}`)
      } else {
        const { state, nodeId } = event
        seen.events.push({ ...steady(event), steps: state?.steps, status: state?.node(nodeId)?.status })
      }
    }
  } catch (error) {
    return { ...seen, threw: error.message.includes('boom') ? error.message : true }
  }
}
