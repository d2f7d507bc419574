// Reads what the list shows from a session itself: one that was stored without `createThreads`, or is being imported.
import { Message, type MessageData } from '../../content/message.js'
import { Layout } from '../../session/layout.js'
import { Records } from '../../session/records.js'
import { prepareRestore } from '../../session/restore.js'
import { readLatest } from '../../session/stored.js'
import { type CheckpointData, RunCheckpoint } from '../../state/checkpoint.js'
import { listFolders } from '../../storage/bulk.js'
import type { Storage } from '../../storage/storage.js'
import type { Activity } from './records.js'
import { isPrompt, titleOf } from './title.js'
import type { ThreadStatus } from './types.js'

/** Of the session's agent that was saved last. Gives nothing if it has none, and throws if one cannot be opened. */
export async function activityOfSession(storage: Storage, folder: string): Promise<Activity | undefined> {
  let newest: Activity | undefined
  for (const agentId of await listFolders(storage, `${folder}scopes/agent/`)) {
    const layout = new Layout(folder, agentId)
    const snapshot = (await readLatest(new Records(storage), layout))?.snapshot
    if (!snapshot) continue
    prepareRestore(snapshot, `"${layout.latest}"`)
    const { data, durable, createdAt } = snapshot
    const updatedAt = Date.parse(createdAt) || 0
    if (newest && newest.updatedAt >= updatedAt) continue
    const prompt = ((data.messages ?? []) as unknown as MessageData[]).map(Message.fromJSON).find(isPrompt)
    const plainStatus = (data.interrupts as { activated?: boolean })?.activated ? 'paused' : 'idle'
    const status = durable ? statusAt(RunCheckpoint.fromJSON(durable.progress as CheckpointData)) : plainStatus
    newest = { title: prompt ? titleOf(prompt) : '', updatedAt, status }
  }
  return newest
}

/** The status of a conversation that is not running, and has not just failed. */
export function statusAt({ open, isUnfinished }: RunCheckpoint): ThreadStatus {
  if (open.length > 0) return 'paused'
  return isUnfinished ? 'unfinished' : 'idle'
}
