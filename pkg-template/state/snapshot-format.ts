// The shape of a snapshot, which is Strands'.
import type { JSONValue } from '../content/json.js'

export const SNAPSHOT_SCHEMA_VERSION = '1.0'

export type Scope = 'agent' | 'multiAgent'

/** An agent's state at one moment, as plain JSON. */
export interface Snapshot {
  scope: Scope
  schemaVersion: string
  /** In ISO 8601. */
  createdAt: string
  data: Record<string, JSONValue>
  /** Yours to fill. */
  appData: Record<string, JSONValue>
}

export const FIELDS = ['messages', 'state', 'systemPrompt', 'modelState', 'interrupts'] as const

export type SnapshotField = (typeof FIELDS)[number]
export type SnapshotPreset = 'session'

export type TakeSnapshotOptions = {
  /** `session` is every field. */
  preset?: SnapshotPreset
  include?: SnapshotField[]
  exclude?: SnapshotField[]
  appData?: Record<string, JSONValue>
}
