// How a session reaches a graph or a swarm. The code is theirs, so that an app with neither does not download it.
import type { Archive } from './archive.js'
import type { StoredConversation } from './conversation.js'
import type { MultiAgentSaveLatestStrategy } from './types.js'

export interface SessionSetting {
  archive: Archive
  isDurable: boolean
  saveOn: MultiAgentSaveLatestStrategy
}

export interface SnapshotRequest {
  state?: object
  isLatest?: boolean
  snapshotId?: string
}

export interface MultiAgentSession {
  readonly conversation: StoredConversation | undefined
  attach(orchestrator: object): Promise<void>
  save(request: SnapshotRequest): Promise<void>
  restore(request: SnapshotRequest): Promise<boolean>
}

export interface HasSessions {
  sessionIn(manager: object, setting: SessionSetting): MultiAgentSession
}
