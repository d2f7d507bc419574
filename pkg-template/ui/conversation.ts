import { Reply, type ReplyChange } from './reply.js'
import type { Change } from './transcript/changes.js'
import { Transcript } from './transcript/transcript.js'

export type Update = Change | ReplyChange

export function isChange(update: Update): update is Change {
  return !('reply' in update || 'at' in update)
}

/** What has been said: the transcript, and the reply in progress. All that a page shows of it is drawn from here. */
export class Conversation {
  reply: Reply | undefined
  /** Counts the transcript's changes. */
  version = 0
  /** Told of each update that is made in this tab, to store it and to pass it on. */
  readonly onMake = new Set<(update: Update) => void>()
  #transcript = new Transcript()
  readonly #onChange: (endedReply?: Reply) => void

  constructor(onChange: (endedReply?: Reply) => void) {
    this.#onChange = onChange
  }

  get transcript(): Transcript {
    return this.#transcript
  }

  set transcript(transcript: Transcript) {
    this.#transcript = transcript
    this.version++
    this.#onChange()
  }

  /** Makes an update of this tab's own. */
  make(update: Update): void {
    this.apply(update)
    for (const tell of this.onMake) tell(update)
  }

  apply(update: Update): void {
    const { reply } = this
    if ('reply' in update) this.reply = update.reply ? new Reply(update.reply) : undefined
    else if ('at' in update) reply?.apply(update)
    else {
      this.#transcript.apply(update)
      this.version++
    }
    this.#onChange(reply?.id === this.reply?.id ? undefined : reply)
  }
}
