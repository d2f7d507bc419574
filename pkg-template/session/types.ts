import type { LocalAgent } from '../contract/agent.js'
import type { Scope, Snapshot } from '../state/snapshot-format.js'
import type { Storage } from '../storage/storage.js'

/**
 * When the latest snapshot is rewritten.
 * - `invocation`: at the end of each invocation, however it ends.
 * - `message`: then, and after each new message.
 * - `trigger`: only when `snapshotTrigger` fires or you call `saveSnapshot`.
 */
export type SaveLatestStrategy = 'message' | 'invocation' | 'trigger'

/** When a graph's or a swarm's latest snapshot is rewritten: after each node, or only as each invocation ends. */
export type MultiAgentSaveLatestStrategy = 'node' | 'invocation'

export interface SnapshotTriggerParams {
  agentData: LocalAgent
}

export type SnapshotTriggerCallback = (params: SnapshotTriggerParams) => boolean

export interface SessionManagerConfig {
  /** Where the session is kept. The default is the agent's `storage`. */
  storage?: Storage | SessionStorage
  /** Lower-case letters, digits, `_` and `-`. The default is `default-session`. */
  sessionId?: string
  /** The default is `invocation`. */
  saveLatestOn?: SaveLatestStrategy
  /** The default is `node`. A durable session stores each step, whatever this says. */
  multiAgentSaveLatestOn?: MultiAgentSaveLatestStrategy
  /** Asked after each invocation whether to add a snapshot to the session's history. */
  snapshotTrigger?: SnapshotTriggerCallback
  /** Stores each step before the run goes on, so that it survives a reload, and lets one tab run at a time. */
  durable?: boolean
}

/** Strands' older form of storage. Prefer a `Storage`, which `durable` needs. */
export type SessionStorage = { snapshot: SnapshotStorage }

export type SnapshotLocation = { sessionId: string; scope: Scope; scopeId: string }

export interface SnapshotManifest {
  schemaVersion: string
  updatedAt: string
}

/** A store of whole snapshots. `SessionManager` does not use the manifest. */
export interface SnapshotStorage {
  saveSnapshot(params: {
    location: SnapshotLocation
    snapshotId: string
    isLatest: boolean
    snapshot: Snapshot
  }): Promise<void>
  /** Gives the latest snapshot when there is no `snapshotId`. */
  loadSnapshot(params: { location: SnapshotLocation; snapshotId?: string }): Promise<Snapshot | null>
  listSnapshotIds(params: { location: SnapshotLocation; limit?: number; startAfter?: string }): Promise<string[]>
  deleteSession(params: { sessionId: string }): Promise<void>
  loadManifest(params: { location: SnapshotLocation }): Promise<SnapshotManifest>
  saveManifest(params: { location: SnapshotLocation; manifest: SnapshotManifest }): Promise<void>
}
