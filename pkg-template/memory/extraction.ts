import { logger } from '../base/logging.js'
import { TextBlock } from '../content/blocks.js'
import { copyJson } from '../content/json.js'
import { Message, type MessageData } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { AfterModelCallEvent, MessageAddedEvent } from '../contract/events.js'
import { InMemoryStorage } from '../storage/in-memory.js'
import { namespace } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'
import { Backlog, type Outlet, type Waiting } from './backlog.js'
import { asKeyPart } from './json-records.js'
import { ModelExtractor } from './model-extractor.js'
import { ownStores } from './own-store.js'
import { inTime } from './patience.js'
import { IntervalTrigger } from './triggers.js'
import type { ExtractionConfig, ExtractionResult, Extractor, MemoryStore } from './types.js'

const DEFAULT_TURNS = 5
/** After this many failures in a row, only one trigger in `PROBE_EVERY` is followed. */
const FAILURES_BEFORE_PAUSE = 10
const PROBE_EVERY = 3
/** How far down a store's results an entry is looked for, to learn whether it was added. */
const RESULTS_CHECKED = 20

/** Draws one store's memories from one agent's messages, in the background. Nothing that fails here reaches the agent. */
export class Extraction implements Outlet {
  readonly #agent: LocalAgent
  readonly #store: MemoryStore
  readonly #config: ExtractionConfig
  readonly #extractor: Extractor | undefined
  readonly #ready: () => Promise<void>
  /** The manager's, which has this only while there is work, so that it keeps no idle agent alive. */
  readonly #busy: Set<Extraction>
  readonly #backlog: Backlog
  #work: Promise<void> = Promise.resolve()
  /** The numbers of the user's messages that wait here and have had no reply. */
  #unanswered: number[] = []
  #messagesSeen = 0
  #messagesDone = 0
  #hasLeftovers = true
  #failures = 0
  #skipped = 0

  constructor(agent: LocalAgent, store: MemoryStore, ready: () => Promise<void>, busy: Set<Extraction>) {
    this.#agent = agent
    this.#store = store
    this.#config = typeof store.extraction === 'object' ? store.extraction : {}
    this.#extractor = this.#config.extractor ?? (store.addMessages ? undefined : new ModelExtractor())
    this.#ready = ready
    this.#busy = busy
    this.#backlog = new Backlog(backlogStorage(agent, store), ownStores.get(store)?.attended)
  }

  start(): void {
    const agent = this.#agent
    // This hook comes before the session stores the message, so what a session has is never missing here.
    agent.addHook(MessageAddedEvent, ({ message }) => this.#note(message))
    agent.addHook(AfterModelCallEvent, ({ stopData }) => this.#redact(stopData?.redaction?.userMessage))
    for (const trigger of [this.#config.trigger ?? new IntervalTrigger({ turns: DEFAULT_TURNS })].flat()) {
      trigger.attach({ agent, fire: () => this.#fire() })
    }
    this.#queue(() => this.#drainLeftovers())
  }

  /** Resolves when there is no more work under way. It never rejects. */
  async flush(): Promise<void> {
    this.#queueAll()
    for (let awaited: unknown; awaited !== this.#work; await awaited) awaited = this.#work
  }

  async extract(waiting: Waiting[]): Promise<ExtractionResult[]> {
    const messages = waiting.map(({ message }) => message)
    await this.#ready()
    if (!this.#extractor) {
      await this.#store.addMessages?.(messages, { sequenceNumbers: waiting.map(({ number }) => number) })
      return []
    }
    const entries = await this.#extractor.extract(messages, { defaultModel: this.#agent.model, agent: this.#agent })
    return entries.filter(({ content }) => content.trim())
  }

  async deletions(): Promise<number[]> {
    return ownStores.get(this.#store)?.deletions() ?? []
  }

  async add({ content, metadata }: ExtractionResult, saidAt: number, isInDoubt: boolean): Promise<unknown> {
    await this.#ready()
    const own = ownStores.get(this.#store)
    if (own) return own.addExtracted(content, metadata, saidAt)
    const found = isInDoubt ? await this.#store.search(content, { maxSearchResults: RESULTS_CHECKED }) : []
    if (!found.some((entry) => entry.content === content)) return this.#store.add?.(content, metadata)
  }

  /** A guardrail takes the input out of the history after it was noted, and it must not live on as a memory. */
  async #redact(replacement: string | undefined): Promise<void> {
    if (replacement === undefined) return
    const message = new Message({ role: 'user', content: [new TextBlock(replacement)] })
    for (const number of this.#unanswered.splice(0)) await this.#note(message, number)
  }

  async #note(message: Message, number = this.#messagesSeen++): Promise<void> {
    const { role, metadata } = message
    const excluded: string[] = this.#config.filter?.exclude ?? ['toolUse', 'toolResult']
    if (role === 'assistant') this.#unanswered = []
    this.#busy.add(this)
    try {
      const content = message.toJSON().content.filter((block) => !excluded.some((kind) => kind in block))
      if (content.length === 0) return
      if (role === 'user') this.#unanswered.push(number)
      const data = copyJson({ role, content, ...(metadata && { metadata }) }) as unknown as MessageData
      await inTime(this.#backlog.add({ number, saidAt: Date.now(), message: data }))
    } catch (error) {
      logger.warn(
        `store=<${this.#store.name}>, error=<${error}> | a message waits for extraction, but is not stored yet`,
      )
    }
  }

  #fire(): void {
    if (this.#failures < FAILURES_BEFORE_PAUSE || ++this.#skipped % PROBE_EVERY === 0) this.#queueAll()
  }

  #queueAll(): void {
    this.#queue(async () => {
      const seen = this.#messagesSeen
      await this.#backlog.drain(this)
      this.#messagesDone = seen
      await this.#drainLeftovers()
    })
  }

  async #drainLeftovers(): Promise<void> {
    if (this.#hasLeftovers) await this.#backlog.drainLeftovers(this)
    this.#hasLeftovers = false
  }

  #queue(job: () => Promise<void>): void {
    this.#busy.add(this)
    const work = this.#work.then(job).then(
      () => {
        this.#failures = 0
        if (this.#work === work && this.#messagesDone === this.#messagesSeen) this.#busy.delete(this)
      },
      (error) => {
        const level = ++this.#failures < FAILURES_BEFORE_PAUSE ? 'warn' : 'error'
        logger[level](`store=<${this.#store.name}>, error=<${error}> | an extraction failed, and its messages are kept`)
      },
    )
    this.#work = work
  }
}

/** Belay's stores keep their own, so that any agent finishes it. For any other it is with the conversation. */
function backlogStorage(agent: LocalAgent, store: MemoryStore): Storage {
  const own = ownStores.get(store)
  if (own) return own.backlog
  const conversation = agent.sessionManager?.conversationOf?.(agent)
  if (!conversation) return new InMemoryStorage()
  return namespace(conversation.storage, `${conversation.folder}memory/${asKeyPart(store.name)}`)
}
