// What the tabs of one conversation tell each other, as data that a channel can carry.
import { contentBlockFromData, Message, type MessageData } from '../../content/message.js'
import { jsonForm } from '../../content/written-history.js'
import type { Answer } from '../approvals.js'
import { isChange, type Update } from '../conversation.js'
import { decodeChange, encodeChange } from '../transcript/codec.js'
import type { Approval, ChatPart, ChatStatus, QueuedInput } from '../types.js'

/** What a running tab shows beside the conversation. */
export interface Activity {
  status: ChatStatus
  approvals: readonly Approval[]
  /** The `trackingId` of the reply that the approvals are about. */
  replyId: string | undefined
  steering: readonly Message[]
}

/** What a person has done in one tab, for the tab that has the run. */
export type Request =
  | { type: 'stop' }
  | { type: QueuedInput['kind']; message: Message }
  | { type: 'unqueue'; id: string }
  | { type: 'respond'; id: string; answer: Answer; replyId: string | undefined }

export type Note =
  /** The sender has taken the lock. It may die before it can say what it has stored. */
  | { type: 'locked' }
  /** More has been stored, or a run has begun. */
  | { type: 'changed' }
  /** Asks the running tab for its run so far. */
  | { type: 'hello'; id: string }
  /** In `answer` to a hello, these are all the updates since `base` steps were stored. Otherwise they follow the last. */
  | { type: 'run'; answer?: { id: string; base: number }; updates: object[]; activity?: object | undefined }
  | { type: 'request'; id: string; request: object }
  /** `refusal` says what is wrong with the request. */
  | { type: 'done'; id: string; refusal?: string | undefined }

const same = <T>(value: T) => value
const encodeMessage = (message: Message) => jsonForm(message, same) as Message
const decodeMessage = (data: Message) => Message.fromJSON(data as unknown as MessageData)

export function encodeUpdate(update: Update): object {
  return isChange(update) ? encodeChange(update, same) : mapBlocks(update, (block) => jsonForm(block, same))
}

export function decodeUpdate(data: object): Update {
  const update = data as Update
  return isChange(update) ? decodeChange(data, same as never) : mapBlocks(update, contentBlockFromData as never)
}

/** An error crosses as its name and message, since its cause may be anything. */
export function encodeActivity(activity: Activity): object {
  return mapActivity(activity, encodeMessage, ({ name, message }) => ({ name, message }))
}

export function decodeActivity(data: object): Activity {
  return mapActivity(data as Activity, decodeMessage, (error) => Object.assign(new Error(), error))
}

export function encodeRequest(request: Request): object {
  return 'message' in request ? { ...request, message: encodeMessage(request.message) } : request
}

export function decodeRequest(data: object): Request {
  const request = data as Request
  return 'message' in request ? { ...request, message: decodeMessage(request.message) } : request
}

function mapActivity(
  { status, steering, ...rest }: Activity,
  mapMessage: (message: Message) => Message,
  mapError: (error: Error) => Error,
): Activity {
  const error = 'error' in status && status.error && { error: mapError(status.error) }
  return { ...rest, status: { ...status, ...error }, steering: steering.map(mapMessage) }
}

function mapBlocks(update: Update, map: (block: object) => unknown): Update {
  const mapPart = (part: ChatPart) => {
    if (part.type === 'block') return { ...part, block: map(part.block) } as ChatPart
    return part.type === 'tool' && part.result ? ({ ...part, result: map(part.result) } as ChatPart) : part
  }
  if ('call' in update && update.call.result) {
    return { ...update, call: { ...update.call, result: map(update.call.result) as never } }
  }
  if ('part' in update) return { ...update, part: mapPart(update.part) }
  return 'reply' in update && update.reply
    ? { ...update, reply: { ...update.reply, parts: update.reply.parts.map(mapPart) } }
    : update
}
