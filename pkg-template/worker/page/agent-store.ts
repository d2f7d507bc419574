import { Turns } from '../../base/turns.js'
import { copyJson } from '../../content/json.js'
import type { Tool } from '../../contract/tool.js'
import { remoteStores } from '../../mount/provider.js'
import type { Actions } from '../../mount/types.js'
import { piecesOf } from '../../ui/files/to-blocks.js'
import { unshownActions } from '../../ui/store-agents.js'
import type { AgentStore, ChatInput, ChatMessage, ChatPart, ChatState } from '../../ui/types.js'
import type { Peer } from '../wire/channel.js'
import type { WorkerSide } from '../wire/protocol.js'
import { Mirror } from './mirror.js'
import { OutputSchemas } from './output-schemas.js'
import { PageTools } from './page-tools.js'
import { WorkerError, type WorkerLink } from './worker-link.js'

/** It has every key of a state, since Vue and Svelte follow those of the first. */
const LOADING = {
  messages: [],
  reply: undefined,
  output: undefined,
  approvals: [],
  queued: [],
  usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
  status: { type: 'loading' },
  busy: false,
} as const

export interface MirroredAgent {
  store: AgentStore
  mirror: Mirror<ChatState>
}

/** The store of the agent that the worker has under this topic. */
export function mirrorAgent(link: WorkerLink, topic: string, ownTools: readonly Tool[]): MirroredAgent {
  let worker: Peer<WorkerSide> | undefined
  const offer = () => worker?.tell('mount', tools.offer())
  const tools: PageTools = new PageTools(ownTools, offer)
  const greet = (greeted: Peer<WorkerSide>) => {
    worker = greeted
    offer()
  }
  const schemas = new OutputSchemas()
  const methods = Object.assign(tools, { parseOutput: schemas.parse })
  const mirror = new Mirror<ChatState>({ link, topic, initial: LOADING, failed, methods, greet })
  const unanswered = new Turns()
  link.onDeath.add((error) => tools.cancelAll(error))

  /** A death is a failed run, and so shows in the state. But input that it never showed is the caller's to keep. */
  async function act(name: keyof AgentStore, args: unknown[] = [], hasInput = false): Promise<void> {
    let before: Set<string> | undefined
    const shownInputs = () => inputIdsOf(mirror.store.getSnapshot())
    try {
      const answer = mirror.act(name, args, () => {
        if (hasInput) before = new Set(shownInputs())
      })
      void unanswered.run(() => answer)
      await answer
    } catch (error) {
      const isShown = error instanceof WorkerError || error === mirror.death
      const isLost = hasInput && shownInputs().every((id) => before?.has(id) ?? true)
      if (!isShown || isLost) throw error
    }
  }
  /** `inputAt` says which argument is a person's input. It crosses as a list, which an iterator could not. */
  const passOn =
    (name: keyof AgentStore, { inputAt = -1 } = {}) =>
    async (...args: unknown[]) => {
      const sent = args.map((arg, at) => (at === inputAt ? (piecesOf(arg as ChatInput) ?? arg) : schemas.keep(arg)))
      return act(name, sent, inputAt >= 0)
    }

  const actions: Actions<AgentStore> = {
    send: passOn('send', { inputAt: 0 }),
    edit: passOn('edit', { inputAt: 1 }),
    steer: passOn('steer', { inputAt: 0 }),
    queue: passOn('queue', { inputAt: 0 }),
    regenerate: passOn('regenerate'),
    switchBranch: passOn('switchBranch'),
    unqueue: passOn('unqueue'),
    // Only the one option crosses, since a click's event may be in the place of the options.
    approve: async (id, options?: { input?: unknown }) =>
      act('approve', [id, { input: asJson(options?.input, 'input') }]),
    deny: (id, options?: { reason?: string | undefined }) => act('deny', [id, { reason: options?.reason }]),
    respond: async (id, response) => act('respond', [id, asJson(response)]),
    stop: async () => (mirror.isFollowing ? act('stop') : undefined),
    // To a new worker, the run has not failed but been cut off.
    retry: () => act(mirror.death ? 'resume' : 'retry'),
    resume: () => act('resume'),
  }
  unshownActions.set(mirror.store.subscribe, unanswered)
  remoteStores.set(mirror.store.subscribe, (mounted) => tools.attach(mounted))
  return { store: { ...mirror.store, ...actions }, mirror }
}

/** Here, since what cannot cross arrives as undefined, and an edit that did would approve the call as it was. */
function asJson(value: unknown, label?: string): unknown {
  return value === undefined ? value : copyJson(value, label)
}

function inputIdsOf({ messages, queued }: ChatState): string[] {
  return [...messages.filter(({ role }) => role === 'user'), ...queued].map(({ id }) => id)
}

function failed(last: ChatState, error: Error): ChatState {
  const messages = (last.reply ? [...last.messages, last.reply] : last.messages).map(cutOff)
  return { ...LOADING, messages, queued: last.queued, usage: last.usage, status: { type: 'failed', error } }
}

function cutOff(message: ChatMessage): ChatMessage {
  if (message.status !== 'pending') return message
  const abandon = (part: ChatPart): ChatPart =>
    part.type === 'tool' && !part.result ? { ...part, status: 'abandoned' } : part
  return { ...message, status: 'failed', parts: message.parts.map(abandon) }
}
