// Who wrote a message. A history from before there were marks, or from Strands, can only be read by its wording.
import { callMarks, type Marks, marksOf } from '../../content/marks.js'
import type { Message } from '../../content/message.js'
import type { ToolResultBlock } from '../../content/tool-result.js'
import { CANCELLED_TEXT } from '../../contract/result.js'
import type { Entry } from './changes.js'

const GUIDANCE = /^\[[\w:.-]+\] /
const SUMMARY = /^\W*(this is a summary of|(conversation summary|summary of the earlier)\b)/i
const REFUSAL = /^(DENIED|CONFIRMATION_FAILED): /

/** Undefined if a person or a model wrote it. `isOld` says that no store saw it being made. */
export function kindOf(message: Message, previous: Message | undefined, isOld: boolean): Marks['kind'] {
  const { kind } = marksOf(message)
  const [first, second] = message.content
  if (kind || second || first?.type !== 'textBlock') return kind
  if (message.role === 'assistant')
    return first.text === CANCELLED_TEXT && !message.metadata?.usage ? 'cancel' : undefined
  if (isOld && previous?.role === 'user' && GUIDANCE.test(first.text)) return 'guidance'
  return isOld && !previous && SUMMARY.test(first.text) ? 'summary' : undefined
}

/** Whether a person or a guard refused the call of an entry that has this result. */
export function isRefusal(
  { message, createdAt }: Pick<Entry, 'message' | 'createdAt'>,
  result: ToolResultBlock,
): boolean {
  if (result.status !== 'error') return false
  const [first] = result.content
  const isWorded = createdAt === undefined && first?.type === 'textBlock' && REFUSAL.test(first.text)
  return isWorded || !!callMarks(message, result.toolUseId).refused
}

/** What a provider has noted on its reply. */
export function provenanceOf(reply: Message): { model?: string; blocked?: boolean } {
  return marksOf(reply) as object
}
