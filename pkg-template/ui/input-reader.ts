import { Turns } from '../base/turns.js'
import { Message } from '../content/message.js'
import { blocksOf, isFile, type Piece, toBlocks } from './files/to-blocks.js'

/** The message is undefined if the input is blank. */
export type Act = (message: Message | undefined) => Promise<void>

/** Makes messages of what a person gives, in the order in which they gave it, however long their files take to read. */
export class InputReader {
  readonly #reads = new Turns()

  get isBusy(): boolean {
    return this.#reads.pending > 0
  }

  /** Calls `act` at once, unless there are files to read first. */
  async read(pieces: Piece[], act: Act): Promise<void> {
    const mustWait = this.isBusy || pieces.some(isFile)
    const content = mustWait ? await this.#reads.run(() => toBlocks(pieces)) : pieces.flatMap(blocksOf)
    return act(content[0] && new Message({ role: 'user', content }))
  }
}
