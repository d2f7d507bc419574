import type { Agent } from '../agent/agent.js'
import { checkInvokeOptions } from '../agent/config.js'
import { ConcurrentInvocationError } from '../base/errors.js'
import { describe } from '../base/options.js'
import { Turns } from '../base/turns.js'
import { copyJson } from '../content/json.js'
import { Message } from '../content/message.js'
import { checkEdit } from '../tools/edits.js'
import type { Answer } from './approvals.js'
import { Chat } from './chat.js'
import { blocksOf, isFile, piecesOf, toBlocks } from './files/to-blocks.js'
import { Jobs } from './jobs.js'
import { unshownActions } from './store-agents.js'
import type { Request } from './tabs/notes.js'
import type { AgentStore, ChatInput, Prices, QueuedInput, SendOptions } from './types.js'

/** The message is undefined if the input is blank. */
type Act = (message: Message | undefined) => Promise<void>

/** What a person can do. Each action checks its call, and then finds who has to act on it: this tab, or the one that is running. */
export class Actions {
  readonly chat: Chat
  readonly #jobs: Jobs
  /** Keeps input in the order in which it was given, however long its files take to read. */
  readonly #reads = new Turns()
  #stops = 0

  constructor(agent: Agent, prices: Prices | undefined) {
    this.chat = new Chat(agent, prices, {
      next: (hasEndedWell) => this.#jobs.next(hasEndedWell),
      serve: (request) => this.#serve(request),
    })
    this.#jobs = new Jobs(this.chat)
    unshownActions.set(this.store.subscribe, this.#reads)
  }

  readonly store: AgentStore = {
    subscribe: (listener) => {
      const unsubscribe = this.chat.publisher.subscribe(listener)
      void this.chat.load()
      return unsubscribe
    },
    getSnapshot: () => this.chat.publisher.snapshot,
    getInitialSnapshot: () => this.chat.publisher.initial,

    send: (input, options = {}) =>
      this.#read('send', input, options, async (message) => {
        if (!message) return
        const { chat } = this
        const { open } = chat.approvals
        if (open.length > 0 && !chat.isRunning) {
          // Another tab may have answered them.
          if (chat.tabs) await chat.refresh()
          if (open === chat.approvals.open && !chat.remote)
            throw new TypeError('send: the open approvals must be answered first')
        }
        this.#checkFree('send')
        return chat.begin(this.#jobs.send(message, options))
      }),

    edit: (id, input, options = {}) =>
      this.#read('edit', input, options, async (message) => {
        if (this.#mustLoad(id)) await this.chat.load()
        this.#find('edit', id, 'user')
        if (!message) return
        this.#checkFree('edit')
        return this.chat.begin(this.#jobs.send(message, options, { replaces: id }))
      }),

    regenerate: async (id, options = {}) => {
      checkOptions('regenerate', options)
      if (id !== undefined && this.#mustLoad(id)) await this.chat.load()
      if (id !== undefined) this.#find('regenerate', id, 'assistant')
      this.#checkFree('regenerate')
      return this.chat.begin(this.#jobs.regenerate(id, options))
    },

    switchBranch: async (id) => {
      if (this.#mustLoad(id)) await this.chat.load()
      this.#find('switchBranch', id)
      this.#checkFree('switchBranch')
      return this.chat.change(() => this.#jobs.switchBranch(id))
    },

    steer: (input) => this.#read('steer', input, {}, (message) => this.#wait('steer', message, {})),

    queue: (input, options = {}) =>
      this.#read('queue', input, options, (message) => this.#wait('queue', message, options)),

    unqueue: async (id) => {
      checkId('unqueue: expected the id of queued input', id)
      const { chat } = this
      if (chat.status.type === 'loading') await chat.load()
      if (!chat.inputs.waiting(chat.remote?.activity?.steering).some(({ message }) => message.trackingId === id)) return
      chat.inputs.withdraw(id)
      chat.publish()
      if (!(chat.remote && (await chat.tabs?.ask({ type: 'unqueue', id })))) await this.#store()
    },

    stop: async () => {
      const { chat } = this
      const { remote, run } = chat
      const ended = run?.ended ?? (chat.agent.isInvoking ? chat.follower.released() : undefined)
      this.stopHere()
      if (remote) void chat.tabs?.ask({ type: 'stop' })
      await (ended ?? remote?.ended)
    },

    retry: async () => (this.chat.status.type === 'failed' ? this.chat.begin(this.#jobs.carryOn()) : undefined),

    resume: async () => {
      const { chat } = this
      const stops = this.#stops
      if (chat.status.type === 'loading') await chat.load()
      if (chat.isRunning || chat.remote || stops !== this.#stops) return
      if (chat.agent.unfinished) return chat.begin(this.#jobs.carryOn())
      if (chat.status.type === 'idle' && chat.inputs.waiting().length > 0) return chat.begin(this.#jobs.sendWaiting())
    },

    // Only the one option is read, so that a click's event in its place does no harm.
    approve: async (id, options) => {
      const input = options?.input
      return this.#respond(id, { response: true, input: input === undefined ? input : copyJson(input, 'input') })
    },

    deny: async (id, options) => {
      const reason = options?.reason ?? undefined
      if (reason !== undefined) checkId('deny: the reason must be a string', reason)
      return this.#respond(id, { response: false, reason })
    },

    respond: async (id, response) => {
      if (response === undefined) throw new TypeError('respond: the response must be a JSON value, but got undefined')
      return this.#respond(id, { response: copyJson(response) })
    },
  }

  /** Acts on a person's input once its files are read. A stop meanwhile ends the run that it starts. */
  async #read(action: string, input: ChatInput, options: SendOptions, act: Act): Promise<void> {
    const pieces = piecesOf(input)
    if (!pieces) {
      const got = describe(input)
      throw new TypeError(
        `${action}: the input must be a string or an array of blocks, but got ${got}. Files will do too`,
      )
    }
    checkOptions(action, options)
    const startsRun = action === 'send' || action === 'edit'
    const isBehind = this.#reads.pending > 0
    const hasFiles = pieces.some(isFile)
    // By the time that these files are read, the run that a double click began may be over.
    if (startsRun && (isBehind || (hasFiles && this.chat.isRunning))) throw busyError(action)
    const stops = this.#stops
    // With nothing to wait for, it acts at once.
    const content = isBehind || hasFiles ? await this.#reads.run(() => toBlocks(pieces)) : pieces.flatMap(blocksOf)
    const wasRunning = this.chat.isRunning
    const acting = act(content[0] && new Message({ role: 'user', content }))
    if (!wasRunning && stops !== this.#stops) this.stopHere()
    return acting
  }

  async #respond(id: string, answer: Answer): Promise<void> {
    checkId('Expected the id of an approval', id)
    const { chat } = this
    if (chat.status.type === 'loading') await chat.load()
    const replyId = chat.remote?.activity?.replyId ?? chat.approvals.replyId
    if (chat.remote && (await chat.tabs?.ask({ type: 'respond', id, answer, replyId }))) return chat.remote?.ended
    if (answer.input !== undefined) await this.#checkEdit(id, answer)
    if (!this.#answer(id, answer, replyId)) return
    return chat.isRunning ? (chat.run?.ended ?? chat.follower.released()) : chat.begin(this.#jobs.giveAnswers)
  }

  async #checkEdit(id: string, { input }: Answer): Promise<void> {
    const approval = this.chat.approvals.open.find((open) => open.id === id)
    if (!approval) return
    if (!approval.toolName) throw new TypeError('approve: "input" goes only with the approval of one tool call')
    await checkEdit(this.chat.agent, id, input)
  }

  async #wait(kind: QueuedInput['kind'], message: Message | undefined, options: SendOptions): Promise<void> {
    if (!message) return
    const { chat } = this
    const isFree = () => !chat.isRunning && !chat.remote && !['paused', 'unfinished'].includes(chat.status.type)
    if (isFree()) return chat.begin(this.#jobs.send(message, options, { waitsAs: kind }))
    this.#jobs.keepOptions(message, options)
    chat.inputs.hold({ kind, message })
    chat.publish()
    if (chat.remote && !chat.run) {
      const isServed = await chat.tabs?.ask({ type: kind, message })
      if (isServed) chat.inputs.release(message.trackingId)
      if (isServed || !chat.inputs.waiting().some((waiting) => waiting.message === message)) return chat.publish()
    }
    const hadRunHere = chat.isRunning
    await this.#store()
    // What it was to wait for has ended in another tab.
    if (!hadRunHere && isFree() && chat.status.type === 'idle') return chat.begin(this.#jobs.sendWaiting())
  }

  /** Does what another tab has asked of this one's run. */
  async #serve(request: Request): Promise<void> {
    const { inputs } = this.chat
    if (request.type === 'stop') return this.stopHere()
    if (request.type === 'respond') {
      const { id, answer, replyId } = request
      if (answer.input !== undefined) await this.#checkEdit(id, answer)
      // The run may have ended during the check.
      if (this.#answer(id, answer, replyId) && !this.chat.isRunning) void this.chat.begin(this.#jobs.giveAnswers)
      return
    }
    if (request.type === 'unqueue') inputs.withdraw(request.id)
    else inputs.hold({ kind: request.type, message: request.message })
    return this.#store()
  }

  /** Stores the queues. A run that is still waiting for the lock does that when it has it. */
  async #store(): Promise<void> {
    const { chat } = this
    chat.publish()
    if (!chat.isRunning) await chat.change()
    else if (chat.sync.mayWrite) await Promise.all([chat.inputs.handOn(), chat.sync.save()])
  }

  /** Leaves the run of another tab alone. */
  stopHere(): void {
    this.#stops++
    this.chat.run?.controller.abort()
    this.chat.agent.cancel()
  }

  #answer(id: string, answer: Answer, replyId: string | undefined): boolean {
    const { approvals } = this.chat
    if (replyId !== approvals.replyId || !approvals.answer(id, answer)) return false
    this.chat.publish()
    return true
  }

  #checkFree(action: string): void {
    if (this.chat.isRunning) throw busyError(action)
  }

  #mustLoad(id: string): boolean {
    return this.chat.status.type === 'loading' && !this.chat.conversation.transcript.nodes.has(id)
  }

  #find(action: string, id: string, role?: Message['role']): void {
    checkId(`${action}: expected the id of a message`, id)
    const { conversation, inputs, view } = this.chat
    const node = conversation.transcript.nodes.get(id)
    const message = node?.entry.message ?? inputs.unsent.find((input) => input.id === id)?.message
    // The screen may be a frame behind, or an edit box may have outlived its message.
    const found = message?.role ?? (conversation.reply?.id === id ? 'assistant' : view.roleOf(id))
    if (!found) throw new TypeError(`${action}: there is no message with the id ${describe(id)}`)
    if (role && found !== role)
      throw new TypeError(`${action}: the message must be the ${role}'s, but it is the ${found}'s`)
  }
}

function busyError(action: string): Error {
  return new ConcurrentInvocationError(`${action}: a run is going on. Wait for it, or call stop().`)
}

function checkOptions(action: string, options: SendOptions): void {
  checkInvokeOptions(options)
  if ('cancelSignal' in options) throw new TypeError(`${action}: option "cancelSignal" is not supported: call stop()`)
}

function checkId(expected: string, id: unknown): void {
  if (typeof id !== 'string') throw new TypeError(`${expected}, but got ${describe(id)}`)
}
