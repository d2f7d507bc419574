export type AttachmentProblem = 'empty' | 'tooLarge' | 'unsupported' | 'notUtf8' | 'unreadable'

/** A file cannot be sent. The message is meant for the person who chose it, and `reason` for words of your own. */
export class AttachmentError extends Error {
  override readonly name = 'AttachmentError'
  readonly fileName: string
  readonly reason: AttachmentProblem

  /** `words` follow the file's name in the message. */
  constructor(fileName: string, reason: AttachmentProblem, words: string) {
    super(`"${fileName}" ${words}.`)
    this.fileName = fileName
    this.reason = reason
  }
}
