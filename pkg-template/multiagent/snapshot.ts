// A run in Strands' form. That has each node's status but no schedule, so reading it infers one.
import * as is from '../base/options.js'
import { copyJson, type JSONValue } from '../content/json.js'
import { contentBlockFromData } from '../content/message.js'
import type { InterruptData } from '../state/interrupt.js'
import { SNAPSHOT_SCHEMA_VERSION, type Snapshot } from '../state/snapshot-format.js'
import type { Pattern } from './pattern.js'
import { GUESSED, Progress, type ProgressData, type Task } from './progress.js'
import { fromSnapshot } from './questions.js'
import { NodeResult } from './results.js'
import type { MultiAgentState, NodeState } from './state.js'

interface StateData extends Pick<ProgressData, 'startTime' | 'steps' | 'app'> {
  results: JSONValue[]
  nodes: Record<string, Omit<NodeState, 'interrupts'> & { interrupts?: InterruptData[] }>
  _pendingInput?: Task
}

/** `task` is for a run that is not over. */
export function writeSnapshot(orchestratorId: string, state?: MultiAgentState, task?: Task): Snapshot {
  const nodes = [...(state?.nodes ?? [])].map(([id, { type: _, ...node }]) => [id, node])
  const json = state && { ...state, app: state.app.shared, nodes: Object.fromEntries(nodes), _pendingInput: task }
  return {
    scope: 'multiAgent',
    schemaVersion: SNAPSHOT_SCHEMA_VERSION,
    createdAt: new Date().toISOString(),
    data: copyJson({ orchestratorId, state: json }) as Snapshot['data'],
    appData: {},
  }
}

export function checkSnapshot({ scope, schemaVersion, data }: Snapshot, id: string): void {
  const found = { scope, schemaVersion, 'data.orchestratorId': data?.orchestratorId }
  is.checkOptions('snapshot', found, {
    scope: is.required(is.oneOf('multiAgent')),
    schemaVersion: is.required(is.oneOf(SNAPSHOT_SCHEMA_VERSION)),
    'data.orchestratorId': is.required(is.oneOf(id)),
  })
}

/** Throws if the state is malformed. */
export function readState(json: unknown, { nodes, sources, edges, targetOf }: Pattern): Progress {
  const data = json as StateData
  if (!Array.isArray(data?.results) || !is.isObject(data.nodes)) {
    throw new TypeError('"data.state" must have "results" and "nodes"')
  }
  const { startTime = Date.now(), steps = 0, app = {}, _pendingInput: task = [] } = data
  const progress = new Progress([...nodes.keys()], { startTime, steps, app })
  const { state, checkpoint } = progress
  progress.task = typeof task === 'string' ? task : task.map(contentBlockFromData)
  for (const result of data.results) progress.addResult(NodeResult.fromJSON(result))
  const last = state.results.at(-1)
  const statusOf = (id: string) => (Object.hasOwn(data.nodes, id) ? data.nodes[id]?.status : undefined) ?? 'PENDING'
  const mayLead = new Set(
    edges?.filter(({ target }) => statusOf(target.id) === 'PENDING').map(({ source }) => source.id),
  )
  if (last && targetOf?.(last)) mayLead.add(last.nodeId)
  const starts = new Set(edges || !last ? sources.map(({ id }) => id) : [])

  for (const id of nodes.keys()) {
    const status = statusOf(id)
    if (status === 'PENDING') {
      if (starts.has(id)) progress.queue(id)
      continue
    }
    const { terminus, startTime, interrupts = [], interruptedSnapshot } = data.nodes[id] as StateData['nodes'][string]
    Object.assign(progress.node(id), { status, terminus, startTime }, interruptedSnapshot && { interruptedSnapshot })
    if (status === 'COMPLETED') {
      progress.update(id, { unfollowedAt: mayLead.has(id) ? GUESSED : undefined })
      continue
    }
    const questions = interrupts.map((each) => fromSnapshot(id, each))
    const isAsking =
      status === 'INTERRUPTED' && progress.ask(id, questions).some(({ response }) => response === undefined)
    progress.update(id, { phase: isAsking ? 'paused' : 'answered', queuedAt: progress.tick() })
  }
  // Strands stores the task only when it pauses. Without it, a run goes on only with new input.
  checkpoint.isCut = progress.task.length > 0 && progress.hasWork && checkpoint.open.length === 0
  return progress
}
