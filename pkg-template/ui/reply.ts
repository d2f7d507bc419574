import type { ModelStreamEvent } from '../models/stream-events.js'
import { type ArrivingCall, ArrivingCalls, unwrap } from '../output/arriving-calls.js'
import { isOutputCall } from '../tools/output-tool.js'
import { pendingCall } from './parts.js'
import type { ChatPart, ToolPart } from './types.js'

export interface ReplyData {
  id: string
  createdAt: number | undefined
  parts: readonly ChatPart[]
  /** The key that the model puts the structured output under, if any. */
  box?: string | undefined
  /** All that has come of the calls whose input is still arriving. */
  pieces?: readonly Piece[]
}

/** The start of a call, or more of its input. A call that is new gets its part at `at`. */
type Piece = { at: number; piece: ModelStreamEvent }

type PartChange =
  | { at: number; part: ChatPart }
  /** Adds to a part's text. */
  | { at: number; text: string }
  /** New fields for a call's part. */
  | { at: number; call: Partial<ToolPart> }
  | Piece

/**
 * The only way in which a reply in progress changes. Other tabs are sent the same records. A `reply` of null ends it.
 * With `within`, it is the reply of the child agent that serves that call.
 */
export type ReplyChange = ({ reply: ReplyData | null } | PartChange) & { within?: string | undefined }

/** The reply whose text is arriving or whose tools are running. A delta costs the same however long it is. */
export class Reply implements ReplyData {
  readonly id: string
  readonly createdAt: number | undefined
  readonly parts: ChatPart[]
  readonly box: string | undefined
  readonly pieces: Piece[] = []
  readonly #calls = new ArrivingCalls()
  /** Where each has its part. */
  readonly #arriving = new Map<ArrivingCall, number>()

  constructor({ id, createdAt, parts, box, pieces = [] }: ReplyData) {
    this.id = id
    this.createdAt = createdAt
    this.parts = [...parts]
    this.box = box
    for (const piece of pieces) this.apply(piece)
  }

  /** With each call's input so far. That is parsed here, so once a frame and not once a delta. */
  get partsSoFar(): ChatPart[] {
    const parts = [...this.parts]
    for (const [{ input: partialInput }, at] of this.#arriving) parts[at] = { ...(parts[at] as ToolPart), partialInput }
    return parts
  }

  /** The structured output as the model has written it, unless the schema has refused it. */
  get output(): unknown {
    const call = this.partsSoFar.find(
      (part): part is ToolPart => part.type === 'tool' && isOutputCall(part) && part.result?.status !== 'error',
    )
    return unwrap(call?.input ?? call?.partialInput, this.box)
  }

  apply(change: PartChange): void {
    const { at } = change
    const part = this.parts[at]
    if ('piece' in change) this.#note(change)
    else if ('part' in change) this.parts[at] = change.part
    else if ('call' in change) this.parts[at] = { ...(part as ToolPart), ...change.call }
    else if (part && 'text' in part) this.parts[at] = { ...part, text: part.text + change.text }
  }

  #note(change: Piece): void {
    this.pieces.push(change)
    const call = this.#calls.note(change.piece)
    if (!call || this.#arriving.has(call)) return
    this.#arriving.set(call, change.at)
    this.parts[change.at] = pendingCall(call)
  }
}
