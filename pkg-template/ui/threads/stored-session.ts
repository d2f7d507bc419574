// Reads what the list shows from a session itself: one that was stored without `createThreads`, or is being imported.

import { Message, type MessageData } from '../../content/message.js'
import { isPrompt } from '../../content/message-kinds.js'
import { readSnapshot } from '../../contract/snapshot.js'
import { Layout } from '../../session/layout.js'
import { opening, Records } from '../../session/records.js'
import { readLatest, type StoredSnapshot } from '../../session/stored.js'
import { type CheckpointData, RunCheckpoint } from '../../state/checkpoint.js'
import { listFolders } from '../../storage/bulk.js'
import type { Storage } from '../../storage/storage.js'
import type { Activity } from './records.js'
import { titleOf } from './title.js'
import type { ThreadStatus } from './types.js'

/** One for each agent of the session. */
export async function layoutsIn(storage: Storage, folder: string): Promise<Layout[]> {
  return (await listFolders(storage, `${folder}scopes/agent/`)).map((agentId) => new Layout(folder, agentId))
}

/** Of the session's agent that was saved last. Gives nothing if it has none, and throws if one cannot be opened. */
export async function activityOfSession(storage: Storage, folder: string): Promise<Activity | undefined> {
  let newest: Activity | undefined
  for (const layout of await layoutsIn(storage, folder)) {
    const snapshot = (await readLatest(new Records(storage), layout))?.snapshot
    if (!snapshot) continue
    const activity = opening(`"${layout.latest}"`, () => activityOf(snapshot))
    if (!newest || activity.updatedAt > newest.updatedAt) newest = activity
  }
  return newest
}

function activityOf(snapshot: StoredSnapshot): Activity {
  readSnapshot(snapshot)
  const { data, durable, createdAt } = snapshot
  const prompt = ((data.messages ?? []) as unknown as MessageData[]).map(Message.fromJSON).find(isPrompt)
  const progress = durable?.progress as CheckpointData | undefined
  const plainStatus = (data.interrupts as { activated?: boolean })?.activated ? 'paused' : 'idle'
  const status = progress ? statusAt(RunCheckpoint.fromJSON(progress)) : plainStatus
  return { title: prompt ? titleOf(prompt) : '', updatedAt: Date.parse(createdAt) || 0, status }
}

/** The status of a conversation that is not running, and has not just failed. */
export function statusAt({ open, isUnfinished }: RunCheckpoint): ThreadStatus {
  if (open.length > 0) return 'paused'
  return isUnfinished ? 'unfinished' : 'idle'
}
