import { Reply, type ReplyChange } from './reply.js'
import type { Change } from './transcript/changes.js'
import { Transcript } from './transcript/transcript.js'

export type Update = Change | ReplyChange

export function isChange(update: Update): update is Change {
  return !('reply' in update || 'at' in update)
}

/** What has been said: the transcript, and the reply in progress. All that a page shows of it is drawn from here. */
export class Conversation {
  /** Those in progress: the agent's own under no key, and each child's under that of the call that it serves. */
  readonly replies = new Map<string | undefined, Reply>()
  /** Counts the transcript's changes. */
  version = 0
  /** Told of each update that is made in this tab, to store it and to pass it on. */
  readonly onMake = new Set<(update: Update) => void>()
  #transcript = new Transcript()
  readonly #onChange: (endedReply?: Reply) => void

  constructor(onChange: (endedReply?: Reply) => void) {
    this.#onChange = onChange
  }

  get reply(): Reply | undefined {
    return this.replies.get(undefined)
  }

  /** What gives a conversation that has the same transcript these replies in progress. */
  get repliesAsUpdates(): Update[] {
    return [{ reply: null }, ...[...this.replies].map(([within, reply]) => ({ within, reply: { ...reply } }))]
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
    if ('reply' in update) {
      if (update.reply) this.replies.set(update.within, new Reply(update.reply))
      else if (update.within) this.replies.delete(update.within)
      else this.replies.clear()
    } else if ('at' in update) this.replies.get(update.within)?.apply(update)
    else {
      this.#transcript.apply(update)
      this.version++
    }
    this.#onChange(reply?.id === this.reply?.id ? undefined : reply)
  }
}
