// The AI SDK's messages as the agent's.
import type { DynamicToolUIPart, FileUIPart, ToolUIPart, UIMessage } from 'ai'
import { decodeBase64 } from '../base/base64.js'
import type { JSONValue } from '../content/json.js'
import { type ContentBlockData, Message } from '../content/message.js'
import { AttachmentError } from '../ui/files/error.js'
import { type Piece, toBlocks } from '../ui/files/to-blocks.js'

type Part = UIMessage['parts'][number]

export function isCall(part: Part): part is ToolUIPart | DynamicToolUIPart {
  return 'toolCallId' in part
}

export function stepsOf({ parts }: UIMessage): Part[][] {
  const steps: Part[][] = []
  for (const part of parts) {
    if (part.type === 'step-start' || steps.length === 0) steps.push([])
    if (part.type !== 'step-start') steps.at(-1)?.push(part)
  }
  return steps
}

/**
 * The calls in the kit's message that ask what `current` does. If the kit is behind, as after an answer in another tab,
 * an approval's id may by now be that of other input, or of a later call.
 */
export function callsStillAsked(
  answered: UIMessage,
  current: UIMessage | undefined,
): (ToolUIPart | DynamicToolUIPart)[] {
  const steps = current ? stepsOf(current) : []
  const asking = (step: Part[] = []) => step.filter(isCall).filter(({ state }) => state.startsWith('approval-'))
  const questionOf = ({ toolCallId, input, approval }: ToolUIPart | DynamicToolUIPart) =>
    JSON.stringify([toolCallId, input, approval?.requestReason])
  const open = asking(steps.at(-1)).map(questionOf)
  return asking(
    stepsOf(answered)
      .slice(steps.length - 1)
      .flat(),
  ).filter((call) => open.includes(questionOf(call)))
}

/** A prompt, as `send` takes it. */
export function inputOf({ parts }: UIMessage): Promise<Piece[]> {
  return Promise.all(
    parts.flatMap((part): Promise<Piece> | string | [] => {
      return part.type === 'text' ? part.text : part.type === 'file' ? readFilePart(part) : []
    }),
  )
}

/** What the model can be told of a history that only the kit has. Reasoning and unfinished calls are left out. */
export async function historyOf(messages: UIMessage[]): Promise<Message[]> {
  const history: Message[] = []
  const add = (role: Message['role'], content: ContentBlockData[]) => {
    if (content.length > 0) history.push(Message.fromMessageData({ role, content }))
  }
  for (const message of messages) {
    if (message.role === 'user') add('user', (await toBlocks(await inputOf(message))) as ContentBlockData[])
    for (const step of message.role === 'assistant' ? stepsOf(message) : []) {
      const calls = step.filter(isCall).filter(isFinished)
      const texts = step.flatMap((part) => (part.type === 'text' && part.text.trim() ? { text: part.text } : []))
      add('assistant', [...texts, ...calls.map(toolUseOf)])
      add('user', calls.map(toolResultOf))
    }
  }
  return history
}

/** Preliminary output is only a tool's progress. */
function isFinished(call: ToolUIPart | DynamicToolUIPart): boolean {
  return call.state.startsWith('output-') && !(call.state === 'output-available' && call.preliminary)
}

function toolUseOf(call: ToolUIPart | DynamicToolUIPart): ContentBlockData {
  const name = call.type === 'dynamic-tool' ? call.toolName : call.type.slice('tool-'.length)
  return { toolUse: { toolUseId: call.toolCallId, name, input: (call.input ?? {}) as JSONValue } }
}

function toolResultOf(call: ToolUIPart | DynamicToolUIPart): ContentBlockData {
  const { toolCallId, state, output, errorText, approval } = call
  const denial = `The user did not approve this call.${approval?.reason ? ` They said: ${approval.reason}` : ''}`
  const isSuccess = state === 'output-available'
  const value = isSuccess ? (output ?? null) : (errorText ?? denial)
  const text = typeof value === 'string' ? value : JSON.stringify(value)
  return { toolResult: { toolUseId: toolCallId, status: isSuccess ? 'success' : 'error', content: [{ text }] } }
}

/** An address on the web is left for the provider to fetch. */
async function readFilePart({ url, mediaType, filename: name = 'file' }: FileUIPart): Promise<Piece> {
  // Decoded here, since a Content Security Policy seldom lets a page fetch a data URL.
  const [header, base64] = url.match(/^data:[^,]*?(;base64)?,/i) ?? []
  if (header) {
    const data = url.slice(header.length)
    return new File([base64 ? (decodeBase64(data) as BlobPart) : decodeURIComponent(data)], name)
  }
  if (/^blob:/i.test(url)) return new File([await (await fetch(url)).blob()], name)
  const [, format] = mediaType.toLowerCase().match(/^(?:image|application)\/(png|jpeg|gif|webp|pdf)\b/) ?? []
  if (!format)
    throw new AttachmentError(name, 'unsupported', 'is a link, and only a picture or a PDF can be sent as one')
  return (
    format === 'pdf' ? { document: { name, format, source: { url } } } : { image: { format, source: { url } } }
  ) as Piece
}
