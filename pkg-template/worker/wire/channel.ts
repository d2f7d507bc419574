import { pack, unpack } from './pack.js'

type Note =
  | { topic: string; method: string; args: unknown[]; id?: number }
  | { id: number; value: unknown }
  | { id: number; error: unknown }

type Methods<Side> = { [Name in keyof Side]: (...args: never[]) => unknown }

/** The other side of a topic. */
export interface Peer<Side extends Methods<Side>> {
  ask<Name extends keyof Side>(method: Name, ...args: Parameters<Side[Name]>): Promise<Awaited<ReturnType<Side[Name]>>>
  /** Expects no answer. */
  tell<Name extends keyof Side>(method: Name, ...args: Parameters<Side[Name]>): void
}

/** Calls in both directions over one port, in order. */
export class Channel {
  readonly #port: MessagePort
  readonly #topics = new Map<string, object>()
  readonly #asked = new Map<number, { resolve(value: never): void; reject(error: unknown): void }>()
  #lastId = 0
  #failure: Error | undefined

  constructor(port: MessagePort) {
    this.#port = port
    port.onmessage = ({ data }) => this.#failure ?? this.#take(unpack(data) as Note)
  }

  answer(topic: string, methods: object): void {
    this.#topics.set(topic, methods)
  }

  peer<Side extends Methods<Side>>(topic: string): Peer<Side> {
    return {
      tell: (method, ...args) => this.#post({ topic, method: method as string, args }),
      ask: (method, ...args) =>
        new Promise((resolve, reject) => {
          if (this.#failure) return reject(this.#failure)
          const id = ++this.#lastId
          this.#post({ topic, method: method as string, args, id })
          this.#asked.set(id, { resolve, reject })
        }),
    }
  }

  /** Rejects all that has been asked, and all that will be. */
  close(failure: Error): void {
    this.#failure = failure
    this.#port.close()
    for (const { reject } of this.#asked.values()) reject(failure)
    this.#asked.clear()
  }

  #post(note: Note): void {
    this.#port.postMessage(pack(note))
  }

  async #take(note: Note): Promise<void> {
    if (!('method' in note)) {
      const asked = this.#asked.get(note.id)
      this.#asked.delete(note.id)
      return 'error' in note ? asked?.reject(note.error) : asked?.resolve(note.value as never)
    }
    const { topic, method, args, id } = note
    const methods = this.#topics.get(topic) as Record<string, (...args: unknown[]) => unknown>
    if (id === undefined) return void methods[method]?.(...args)
    try {
      this.#post({ id, value: await methods[method]?.(...args) })
    } catch (error) {
      this.#post({ id, error })
    }
  }
}
