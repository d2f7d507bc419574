import type { ChatPart } from './types.js'

/** The only way in which a reply in progress changes. Other tabs are sent the same records. */
export type ReplyChange =
  /** Null ends it. */
  | { reply: { id: string; createdAt: number | undefined; parts: readonly ChatPart[] } | null }
  | { at: number; part: ChatPart }
  /** Adds to a part's text. */
  | { at: number; text: string }

/** The reply whose text is arriving or whose tools are running. A delta costs the same however long it is. */
export class Reply {
  readonly id: string
  readonly createdAt: number | undefined
  readonly parts: ChatPart[]

  constructor({ id, createdAt, parts }: NonNullable<Extract<ReplyChange, { reply: unknown }>['reply']>) {
    this.id = id
    this.createdAt = createdAt
    this.parts = [...parts]
  }

  apply(change: Extract<ReplyChange, { at: number }>): void {
    const part = this.parts[change.at]
    if ('part' in change) this.parts[change.at] = change.part
    else if (part && 'text' in part) this.parts[change.at] = { ...part, text: part.text + change.text }
  }
}
