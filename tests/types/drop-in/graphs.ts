import { Agent, Graph, type MultiAgentSaveLatestStrategy, SessionManager, Swarm, TextBlock } from 'sdk'
import {
  BeforeNodeCallEvent,
  type EdgeDefinition,
  type MultiAgent,
  type MultiAgentInput,
  type MultiAgentPlugin,
  type MultiAgentState,
  type MultiAgentStreamEvent,
  Node,
  type NodeResultUpdate,
  Status,
} from 'sdk/multiagent'
import { InMemoryStorage } from 'sdk/storage'

class Count extends Node {
  // biome-ignore lint/correctness/useYield: it has no events.
  async *handle(
    _: MultiAgentInput,
    state: MultiAgentState,
  ): AsyncGenerator<MultiAgentStreamEvent, NodeResultUpdate, undefined> {
    return { content: [new TextBlock(`${state.steps}`)] }
  }
}

const asking: MultiAgentPlugin = {
  name: 'asking',
  initMultiAgent(orchestrator: MultiAgent) {
    orchestrator.addHook(BeforeNodeCallEvent, (event) => {
      event.cancel = !event.interrupt<boolean>({ name: event.nodeId })
    })
  },
}

const multiAgentSaveLatestOn: MultiAgentSaveLatestStrategy = 'node'
const sessionManager = new SessionManager({ storage: new InMemoryStorage(), multiAgentSaveLatestOn })
const swarm = new Swarm({ nodes: [new Agent({ id: 'a' }), { agent: new Agent({ id: 'b' }), timeout: 1 }], maxSteps: 3 })
const edges: EdgeDefinition[] = [{ source: 'count', target: 'swarm', handler: (state) => state.steps < 2 }]
const graph = new Graph({ nodes: [new Count('count', {}), swarm], edges, plugins: [asking], sessionManager })

for await (const event of graph.stream('Go')) {
  if (event.type === 'nodeStreamUpdateEvent' && event.inner.source === 'agent') console.log(event.inner.event.type)
  if (event.type === 'nodeResultEvent' && event.result.status === Status.FAILED)
    console.log(event.result.error?.message)
  if (event.type === 'afterNodeCallEvent')
    await sessionManager.saveSnapshot({ target: graph, state: event.state, isLatest: true })
}
