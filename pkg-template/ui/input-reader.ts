import { type ContentBlock, Message } from '../content/message.js'
import { blocksOf, isFile, type Piece, toBlocks } from './files/to-blocks.js'

/** The message is undefined if the input is blank. */
export type Act = (message: Message | undefined) => Promise<void>

/** Makes messages of what a person gives, in the order in which they gave it, however long their files take to read. */
export class InputReader {
  #unread = 0
  #last: Promise<unknown> = Promise.resolve()

  get isBusy(): boolean {
    return this.#unread > 0
  }

  /** Calls `act` at once, unless there are files to read first. */
  async read(pieces: Piece[], act: Act): Promise<void> {
    let content: ContentBlock[]
    if (this.isBusy || pieces.some(isFile)) {
      const reading = this.#last.then(() => toBlocks(pieces))
      this.#last = reading.catch(() => {})
      this.#unread++
      try {
        content = await reading
      } finally {
        this.#unread--
      }
    } else content = pieces.flatMap(blocksOf)
    return act(content[0] && new Message({ role: 'user', content }))
  }
}
