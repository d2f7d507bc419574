// Takes snapshots of an agent, and loads them.

import { toError } from '../base/errors.js'
import * as is from '../base/options.js'
import { copyJson, type JSONValue } from '../content/json.js'
import { Message, type MessageData, type SystemPromptData, systemPromptFromData } from '../content/message.js'
import { type CheckpointData, RunCheckpoint } from '../state/checkpoint.js'
import type { InterruptData } from '../state/interrupt.js'
import { scopeOf } from '../state/scope.js'
import {
  FIELDS,
  SNAPSHOT_SCHEMA_VERSION,
  type Snapshot,
  type SnapshotField,
  type TakeSnapshotOptions,
} from '../state/snapshot-format.js'
import { StateStore } from '../state/state-store.js'
import { type CallState, callIds, finishedResults } from '../state/tool-turn.js'
import type { LocalAgent } from './agent.js'

interface InterruptsField {
  interrupts?: Record<string, InterruptData>
  activated: boolean
  pendingToolExecution?: {
    assistantMessageData: MessageData
    completedToolResults: Record<string, unknown>
    /** What Strands has no place for. It carries this along unread. */
    belay?: { version: number; started: string[]; children: CheckpointData['children'] }
  }
}

/** Version 1 listed the snapshots of paused children. */
const EXTRAS_VERSION = 2

export function takeSnapshot(agent: LocalAgent, options: TakeSnapshotOptions): Snapshot {
  const names = is.listOf(is.oneOf(...FIELDS))
  const rules = { preset: is.oneOf('session'), include: names, exclude: names, appData: is.object }
  is.checkOptions('takeSnapshot', options, rules)
  const { preset, include = [], exclude = [], appData = {} } = options ?? {}
  const fields = FIELDS.filter((field) => (preset || include.includes(field)) && !exclude.includes(field))
  if (fields.length === 0) throw new Error('takeSnapshot: no field is chosen. Pass { preset: "session" } or "include"')

  const read = {
    messages: () => agent.messages,
    state: () => agent.appState.getAll(),
    systemPrompt: () => agent.systemPrompt ?? null,
    modelState: () => agent.modelState.getAll(),
    interrupts: () => writeInterrupts(scopeOf(agent).checkpoint),
  }
  const data = Object.fromEntries(fields.map((field) => [field, read[field]()]))
  const createdAt = new Date().toISOString()
  const snapshot = { scope: 'agent', schemaVersion: SNAPSHOT_SCHEMA_VERSION, createdAt, data, appData }
  return copyJson(snapshot, 'the snapshot') as unknown as Snapshot
}

/** Reads every field, and throws if one is bad. Nothing changes until the function that it gives is called. */
export function readSnapshot(snapshot: Snapshot): (agent: LocalAgent) => void {
  if (!is.isObject(snapshot)) throw new TypeError(`A snapshot must be an object, but got ${is.describe(snapshot)}`)
  const { scope, schemaVersion, data } = snapshot
  if (scope !== 'agent') throw new Error(`Expected a snapshot with the scope "agent", but got ${is.describe(scope)}`)
  checkVersion('snapshot schema', schemaVersion, SNAPSHOT_SCHEMA_VERSION)
  if (!is.isObject(data)) throw new Error(`The snapshot's "data" must be an object, but got ${is.describe(data)}`)

  const refill = (store: 'appState' | 'modelState', values: JSONValue) => {
    const entries = Object.entries(new StateStore(values as Record<string, JSONValue>).getAll())
    return (agent: LocalAgent) => {
      agent[store].clear()
      for (const [key, value] of entries) agent[store].set(key, value)
    }
  }
  const assign = (target: (agent: LocalAgent) => object, fields: object) => (agent: LocalAgent) =>
    Object.assign(target(agent), fields)
  const prepare: Record<SnapshotField, (value: JSONValue) => (agent: LocalAgent) => void> = {
    messages(value) {
      if (!Array.isArray(value)) throw new TypeError(`it must be an array, but got ${is.describe(value)}`)
      const messages = (value as unknown as MessageData[]).map(Message.fromJSON)
      return (agent) => {
        // In place, because users hold on to `agent.messages`.
        agent.messages.length = 0
        for (const message of messages) agent.messages.push(message)
      }
    },
    state: (value) => refill('appState', value),
    systemPrompt: (value) =>
      assign((agent) => agent, {
        systemPrompt: value === null ? undefined : systemPromptFromData(value as SystemPromptData),
      }),
    modelState: (value) => refill('modelState', value),
    interrupts: (value) => assign(scopeOf, { checkpoint: readInterrupts(value as never) }),
  }
  const changes = FIELDS.filter((field) => data[field] !== undefined).map((field) => {
    try {
      return prepare[field](copyJson(data[field]))
    } catch (cause) {
      throw new Error(`The snapshot's "${field}" cannot be read: ${toError(cause).message}`, { cause })
    }
  })
  return (agent) => {
    for (const change of changes) change(agent)
    agent.runScope?.followers.tell('reload')
  }
}

function checkVersion(what: string, found: unknown, known: unknown): void {
  if (found === known) return
  throw new Error(`Unsupported ${what} version: ${is.describe(found)}. This release reads version ${known}`)
}

function writeInterrupts({ turn, interrupts, children }: RunCheckpoint): InterruptsField {
  if (!turn || interrupts.size === 0) return { interrupts: {}, activated: false }
  const started = callIds(turn.message).filter((_, index) => turn.calls[index]?.state === 'started')
  const extras = { version: EXTRAS_VERSION, started, children: Object.fromEntries(children) }
  return {
    interrupts: Object.fromEntries(interrupts),
    activated: true,
    pendingToolExecution: {
      assistantMessageData: turn.message.toJSON(),
      completedToolResults: Object.fromEntries(finishedResults(turn).map((result) => [result.toolUseId, result])),
      ...(started.length + children.size > 0 && { belay: extras }),
    },
  }
}

function readInterrupts({ interrupts = {}, pendingToolExecution: pending }: InterruptsField): RunCheckpoint {
  if (!pending) return new RunCheckpoint()
  const { assistantMessageData: message, completedToolResults: results, belay } = pending
  if (belay && belay.version !== 1) checkVersion('paused run', belay.version, EXTRAS_VERSION)
  const calls = callIds(Message.fromJSON(message)).map((id): CallState<unknown> => {
    if (Object.hasOwn(results, id)) return { state: 'done', result: results[id] }
    return { state: belay?.started.includes(id) ? 'started' : 'waiting' }
  })
  const children = belay?.children ?? []
  return RunCheckpoint.fromJSON({ turn: { message, calls }, interrupts: Object.values(interrupts), children })
}
