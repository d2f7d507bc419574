import { randomUuid } from '../base/uuid.js'
import { Message } from '../content/message.js'
import type { InvokeOptions } from '../contract/agent.js'
import type { Chat, Job } from './chat.js'
import type { Node } from './transcript/transcript.js'
import type { QueuedInput, SendOptions } from './types.js'
import type { Unsent } from './view.js'

/**
 * What each action does once the tab has the lock and has caught up. The conversation may by then have moved on, or
 * been deleted, so each looks again at what it was asked to do.
 */
export class Jobs {
  readonly #chat: Chat
  /** Those of the last input. They last through its approvals and retries. */
  #options: SendOptions = {}
  readonly #queuedOptions = new WeakMap<Message, SendOptions>()
  /** The steering that the last run was started for. A hook that refuses such runs must not start them for ever. */
  #triedSteering: readonly Message[] | undefined

  constructor(chat: Chat) {
    this.#chat = chat
  }

  /** Shows the input at once. It goes into `queued` if the conversation turns out not to be ready for it. */
  send(message: Message, options: SendOptions, how: { replaces?: string; waitsAs?: QueuedInput['kind'] } = {}): Job {
    const input: Unsent = {
      id: message.trackingId,
      message,
      status: 'pending',
      createdAt: Date.now(),
      replaces: how.replaces,
    }
    this.#chat.inputs.show(input)
    return (signal) => this.#send(input, options, signal, how.waitsAs)
  }

  keepOptions(message: Message, options: SendOptions): void {
    this.#queuedOptions.set(message, options)
  }

  regenerate(id: string | undefined, options: SendOptions): Job {
    return async (signal) => {
      const { agent, conversation, sync } = this.#chat
      const { leaf, nodes } = conversation.transcript
      const { results, output, status } = leaf.entry
      // The last reply may be one that never came. None is due after a structured output.
      const isMissing = leaf.entry.message?.role === 'user' || (results && !output && status === 'complete')
      const asker = id === undefined && isMissing ? leaf : (id === undefined ? leaf : nodes.get(id))?.parent
      if (!asker?.parent) return undefined
      const { message, isTaken } = asker.entry
      if (message.role === 'user' && !isTaken) {
        const again = new Message({ role: 'user', content: message.content })
        return this.send(again, options, { replaces: asker.entry.id })(signal)
      }
      this.#options = options
      const guidance = this.#guidanceAfter(asker)
      await sync.goTo(asker, guidance[0] ? undefined : { cut: true })
      return guidance[0] ? agent.stream(guidance, this.#with(signal)) : agent.resumeStream(this.#with(signal))
    }
  }

  async switchBranch(id: string): Promise<void> {
    const { conversation, sync } = this.#chat
    const { transcript } = conversation
    const node = transcript.nodes.get(id)
    const end = node && transcript.endOf(node)
    if (end && !transcript.isShown(node)) await sync.goTo(end, end.entry.run)
  }

  /** After a failure or a cut, in place of the half reply. */
  carryOn(): Job {
    const { agent, conversation, follower, inputs, sync } = this.#chat
    const unsent = inputs.unsent.at(-1)
    if (unsent?.status === 'failed') {
      inputs.show(unsent)
      return (signal) => this.#send({ ...unsent, status: 'pending' }, this.#options, signal)
    }
    const isOnlyUnsaved = follower.hadEnded && !!(agent.runScope.saveAgain ?? sync.failure)
    return (signal) => {
      const options = this.#with(signal)
      // Other tabs show what a plain session has only after a new step.
      const step = () => void conversation.make({ open: conversation.transcript.isOpen })
      const save = () => agent.runScope.saveAgain?.().then(step)
      if (agent.pendingInterrupts.length > 0) return save()
      const { id, message, status, isTaken } = conversation.transcript.leaf.entry
      if (message?.role === 'user' && status === 'failed') {
        conversation.make({ set: { id, status: 'pending' } })
        return agent.stream([message], options)
      }
      const goesOn = agent.unfinished || (!isOnlyUnsaved && agent.messages.at(-1)?.role === 'user')
      if (!goesOn) return save()
      const isHeld = agent.runScope.checkpoint.turn?.message.trackingId === message?.trackingId
      if (message?.role === 'assistant' && !isTaken && !isHeld) conversation.make({ drop: id })
      return agent.unfinished ? agent.resumeStream(options) : agent.stream([], options)
    }
  }

  readonly giveAnswers: Job = (signal) => {
    const { agent, approvals } = this.#chat
    const answers = signal.aborted ? undefined : approvals.takeAnswers(agent)
    return answers ? agent.stream(answers, this.#with(signal)) : undefined
  }

  /** Runs the steering that came too late for its run, or else the first in the queue. */
  sendWaiting(): Job {
    return (signal) => {
      const { agent, conversation } = this.#chat
      if (signal.aborted || agent.pendingInterrupts.length > 0 || agent.unfinished) return undefined
      const { waiting } = agent.runScope.steering
      this.#triedSteering = waiting
      if (waiting.length > 0) return agent.stream([], this.#with(signal))
      const [message] = conversation.transcript.queued.values()
      if (!message) return undefined
      conversation.make({ unqueue: message.trackingId })
      return this.send(message, this.#queuedOptions.get(message) ?? {})(signal)
    }
  }

  /** What follows a run that was not stopped and did not fail. */
  next(hasEndedWell: boolean): Job | undefined {
    const { agent, approvals, inputs } = this.#chat
    if (approvals.hasAnswers) return this.giveAnswers
    const { waiting } = agent.runScope.steering
    const isStuck = waiting.length > 0 && waiting === this.#triedSteering
    return hasEndedWell && !isStuck && inputs.waiting().length > 0 ? this.sendWaiting() : undefined
  }

  #send(input: Unsent, options: SendOptions, signal: AbortSignal, waitsAs?: QueuedInput['kind']): ReturnType<Job> {
    const { agent, conversation, inputs, sync } = this.#chat
    const { message } = input
    const replaced = conversation.transcript.nodes.get(input.replaces as string)
    if (!replaced && (agent.pendingInterrupts.length > 0 || (waitsAs && agent.unfinished))) {
      inputs.take(input)
      inputs.hold({ kind: waitsAs ?? 'queue', message }, true)
      this.keepOptions(message, options)
      return undefined
    }
    this.#options = options
    const run = () => agent.stream([message], this.#with(signal))
    if (replaced) return sync.goTo(replaced.parent as Node, undefined, () => inputs.file(input)).then(run)
    inputs.file(input)
    return run()
  }

  /** What made the model speak again straight after a reply of its own, such as a goal's feedback. As new messages. */
  #guidanceAfter(asker: Node): Message[] {
    const { agent, conversation, reader } = this.#chat
    const { nodes, lastTaken } = conversation.transcript
    if (asker.entry.message.role === 'user' || asker.entry.results) return []
    const answered = asker.children.map((id) => nodes.get(id)?.entry.before).find(Boolean)
    const unanswered = asker === lastTaken ? agent.messages.slice(reader.countKnown()) : []
    return (answered ?? unanswered).map((message) => new Message({ ...message, trackingId: randomUuid() }))
  }

  #with(cancelSignal: AbortSignal): InvokeOptions {
    return { ...this.#options, cancelSignal }
  }
}
