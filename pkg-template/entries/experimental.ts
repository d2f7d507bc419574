import { installed } from '../agent/installed.js'
import { Checkpointing } from '../checkpointing/checkpointing.js'
import { ContextManager } from '../context/manager.js'
import type { ContextManagerConfig } from '../context/types.js'

installed.checkpointing = (_, parts) => new Checkpointing(parts)
installed.contextManager = (value: ContextManagerConfig) => ContextManager.from(value) as ContextManager

export { Offload } from '../context/offload.js'
export type {
  ContextManagerConfig,
  ContextState,
  ContextStrategy,
  OffloadConditions,
  OffloadTarget,
  StashConfig,
  SummarizeConfig,
  TruncateConfig,
} from '../context/types.js'
export {
  CHECKPOINT_SCHEMA_VERSION,
  Checkpoint,
  type CheckpointData,
  CheckpointError,
  type CheckpointPosition,
  type CheckpointResumeContent,
} from '../state/cycle-checkpoint.js'
export { ContextManager }
