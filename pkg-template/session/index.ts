export { SessionManager } from './manager.js'
export type {
  SaveLatestStrategy,
  SessionManagerConfig,
  SessionStorage,
  SnapshotLocation,
  SnapshotManifest,
  SnapshotStorage,
  SnapshotTriggerCallback,
  SnapshotTriggerParams,
} from './types.js'
