import { CancelledError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { Message, type MessageData } from '../content/message.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { AfterInvocationEvent, AfterModelCallEvent, InitializedEvent, MessageAddedEvent } from '../contract/events.js'
import { dropWhatServerKeeps } from '../contract/stateful.js'
import type { MultiAgent } from '../multiagent/events.js'
import type { MultiAgentState } from '../multiagent/state.js'
import { scopeOf } from '../state/scope.js'
import { type Storage, storageRule } from '../storage/storage.js'
import { type Archive, KeyedArchive, SnapshotStorageArchive } from './archive.js'
import { type Keeper, StoredConversation } from './conversation.js'
import * as ids from './ids.js'
import { StorageJournal } from './journal.js'
import type { HasSessions, MultiAgentSession } from './multi-agent.js'
import { AgentOwner } from './owner.js'
import { PlainSession } from './plain.js'
import type {
  MultiAgentSaveLatestStrategy,
  SaveLatestStrategy,
  SessionManagerConfig,
  SessionStorage,
  SnapshotTriggerCallback,
} from './types.js'

/** For a graph or a swarm, `state` takes the place of its latest run. */
type Target = { target: LocalAgent } | { target: MultiAgent; state?: MultiAgentState }

/**
 * Saves an agent's conversation, and restores it when the agent is initialised.
 *
 * ```ts
 * const sessionManager = new SessionManager({ sessionId: 'chat-1', storage: new IndexedDbStorage(), durable: true })
 * const agent = new Agent({ model, sessionManager })
 * ```
 */
export class SessionManager extends Unproxied implements Plugin {
  readonly #sessionId: string
  readonly #saveLatestOn: SaveLatestStrategy
  readonly #snapshotTrigger: SnapshotTriggerCallback | undefined
  readonly #multiAgentSaveLatestOn: MultiAgentSaveLatestStrategy
  readonly #isDurable: boolean
  readonly #keepers = new WeakMap<LocalAgent, Keeper>()
  #knownArchive: Archive | undefined

  constructor(config: SessionManagerConfig = {}) {
    super()
    is.checkOptions('SessionManager', config, {
      sessionId: ids.identifier,
      storage: sessionStorageRule(config?.durable === true),
      saveLatestOn: is.oneOf('invocation', 'message', 'trigger'),
      snapshotTrigger: is.function,
      durable: is.boolean,
      multiAgentSaveLatestOn: is.oneOf('node', 'invocation'),
    })
    this.#sessionId = config.sessionId ?? 'default-session'
    this.#saveLatestOn = config.saveLatestOn ?? 'invocation'
    this.#snapshotTrigger = config.snapshotTrigger
    this.#multiAgentSaveLatestOn = config.multiAgentSaveLatestOn ?? 'node'
    this.#isDurable = config.durable ?? false
    this.#use(config.storage)
  }

  get name(): string {
    return 'strands:session-manager'
  }

  get sessionId(): string {
    return this.#sessionId
  }

  initAgent(agent: LocalAgent): void {
    this.#use(agent.storage)
    const keeper = this.#keeperOf(agent)
    scopeOf(agent).journal = keeper
    const savesByItself = this.#saveLatestOn !== 'trigger'

    agent.addHook(InitializedEvent, async () => {
      const hadMessages = agent.messages.length > 0
      if (!(await this.#restoreAtStart(agent))) return
      emptyIfStateful(agent)
      if (hadMessages) {
        logger.warn(
          `agent_id=<${agent.id}>, session_id=<${this.sessionId}> | the session replaced the agent's messages`,
        )
      }
    })
    if (this.#saveLatestOn === 'message') {
      agent.addHook(MessageAddedEvent, async () => {
        if (!(this.#isDurable && keeper.isOpen)) await keeper.save()
      })
    }
    // What a guardrail has taken out of the history must not stay in storage.
    agent.addHook(AfterModelCallEvent, async ({ stopData }) => {
      if (stopData?.redaction && (savesByItself || this.#isDurable)) await keeper.save()
    })
    // Two hooks, which run last first, so that the trigger is asked in its own run even if the save is given up.
    agent.addHook(AfterInvocationEvent, async () => {
      if (this.#snapshotTrigger?.({ agentData: agent })) await this.#saveTriggered(agent)
    })
    agent.addHook(AfterInvocationEvent, async () => {
      // A journal writes its snapshot later, when the last hook has run.
      if (savesByItself && !this.#isDurable) await keeper.save()
    })
  }

  /** Restores a graph or a swarm, and saves its runs from then on. */
  initMultiAgent(orchestrator: MultiAgent): Promise<void> {
    return this.#sessionOf(orchestrator).attach(orchestrator)
  }

  /** Replaces the latest snapshot, or with `isLatest: false` adds one to the history under a new id. */
  async saveSnapshot(params: Target & { isLatest: boolean }): Promise<void> {
    is.checkOptions('saveSnapshot', params, {
      target: is.required(is.object),
      state: is.object,
      isLatest: is.required(is.boolean),
    })
    const { target, isLatest } = params
    if (!isAgent(target)) return this.#sessionOf(target).save(params)
    const keeper = this.#keeperOf(target)
    if (isLatest) return keeper.save()
    const [snapshot, snapshotId] = [target.takeSnapshot({ preset: 'session' }), ids.newSnapshotId()]
    if (!(await keeper.isDeleted())) await this.#archive.save(target.id, snapshot, snapshotId)
  }

  /** Loads the latest snapshot, or one from the history, into the agent. Gives false if there is none. */
  async restoreSnapshot(params: Target & { snapshotId?: string }): Promise<boolean> {
    is.checkOptions('restoreSnapshot', params, {
      target: is.required(is.object),
      state: is.object,
      snapshotId: ids.identifier,
    })
    const { target, snapshotId } = params
    if (!isAgent(target)) return this.#sessionOf(target).restore(params)
    const keeper = this.#keeperOf(target)
    await this.#archive.saves.wait()
    if (snapshotId === undefined) return keeper.load()
    const snapshot = await scopeOf(target).grace.unlessAbandoned(this.#archive.load(idOf(target), snapshotId))
    if (snapshot) new AgentOwner(target).prepareRestore(snapshot, this.#archive.nameOf(target.id, snapshotId))()
    return snapshot !== undefined
  }

  /** The ids in the agent's history of snapshots, oldest first. For the next page, pass the last as `startAfter`. */
  async listSnapshotIds(params: { target: LocalAgent; limit?: number; startAfter?: string }): Promise<string[]> {
    is.checkOptions('listSnapshotIds', params, {
      target: is.required(is.object),
      limit: is.count,
      startAfter: params?.startAfter === '' ? is.string : ids.snapshotId,
    })
    const { target, ...page } = params
    return this.#archive.listIds(idOf(target), page)
  }

  /** Deletes all that is stored for the session. This manager's agents keep their messages; any other starts afresh. */
  async deleteSession(): Promise<void> {
    await this.#archive.saves.wait()
    this.#archive.saves.drop()
    await this.#archive.deleteAll(this.#isDurable)
    this.#archive.saves.deletions++
  }

  /** @internal Absent with a `SnapshotStorage`, which has no keys. It can be used before the agent is initialised. */
  conversationOf(agent: LocalAgent | MultiAgent): StoredConversation | undefined {
    if (!isAgent(agent)) return this.#sessionOf(agent).conversation
    this.#use(agent.storage)
    const archive = this.#archive
    if (!(archive instanceof KeyedArchive)) return undefined
    return new StoredConversation(archive.storage, archive.layoutOf(idOf(agent)), this.#keeperOf(agent))
  }

  /** @internal The stored messages, for a page to draw while the agent cannot start. The agent is left as it is. */
  async storedMessages(agent: LocalAgent): Promise<Message[]> {
    this.#use(agent.storage)
    const snapshot = await this.#archive.load(idOf(agent))
    return ((snapshot?.data.messages ?? []) as unknown as MessageData[]).map(Message.fromJSON)
  }

  /** Every run waits for the one start, so a read that a cancel has given up is made again. */
  #restoreAtStart(agent: LocalAgent): Promise<boolean> {
    return this.restoreSnapshot({ target: agent }).catch((error) => {
      if (error instanceof CancelledError) return this.#restoreAtStart(agent)
      throw error
    })
  }

  async #saveTriggered(agent: LocalAgent): Promise<void> {
    const scope = scopeOf(agent)
    scope.saveAgain = () => this.#saveTriggered(agent)
    await this.#archive.saves.track(agent.id, async (mayWrite) => {
      await this.saveSnapshot({ target: agent, isLatest: false })
      scope.saveAgain = undefined
      if (mayWrite()) await this.#keeperOf(agent).save()
    })
  }

  #sessionOf(target: MultiAgent & Partial<HasSessions>): MultiAgentSession {
    if (!target.sessionIn) throw new TypeError("SessionManager: this needs one of Belay's own Graphs or Swarms")
    const archive = this.#archive.within('multiAgent')
    return target.sessionIn(this, { archive, isDurable: this.#isDurable, saveOn: this.#multiAgentSaveLatestOn })
  }

  #keeperOf(agent: LocalAgent): Keeper {
    const known = this.#keepers.get(agent)
    if (known) return known
    const [archive, id, owner] = [this.#archive, idOf(agent), new AgentOwner(agent)]
    const savesByItself = this.#saveLatestOn !== 'trigger'
    const keeper =
      this.#isDurable && archive instanceof KeyedArchive
        ? new StorageJournal(owner, archive, archive.layoutOf(id), savesByItself)
        : new PlainSession(owner, archive, savesByItself, () => emptyIfStateful(agent))
    this.#keepers.set(agent, keeper)
    return keeper
  }

  #use(storage: Storage | SessionStorage | undefined): void {
    if (!storage) return
    this.#knownArchive ??= isStorage(storage)
      ? new KeyedArchive(storage, this.#sessionId)
      : new SnapshotStorageArchive(storage.snapshot, this.#sessionId)
  }

  get #archive(): Archive {
    if (this.#knownArchive) return this.#knownArchive
    throw new TypeError('SessionManager: there is no storage. Pass "storage" to it, or to an Agent and initialise that')
  }
}

function isAgent(target: LocalAgent | MultiAgent): target is LocalAgent {
  return !('nodes' in target)
}

function idOf({ id }: LocalAgent): string {
  is.checkOptions('Agent, with a session', { id }, { id: is.required(ids.identifier) })
  return id
}

/** A history that was stored at the end of a run may not have been emptied yet. */
function emptyIfStateful(agent: LocalAgent): void {
  const hasEnded = scopeOf(agent).checkpoint.turn !== undefined || agent.messages.at(-1)?.role === 'assistant'
  if (agent.model.stateful && hasEnded) dropWhatServerKeeps(agent)
}

function isStorage(value: unknown): value is Storage {
  return storageRule.accepts(value)
}

function sessionStorageRule(isDurable: boolean): is.Rule {
  if (isDurable) return { ...storageRule, expects: `${storageRule.expects}, since "durable" is on` }
  const snapshots = is.withMethods('', 'saveSnapshot', 'loadSnapshot')
  return {
    expects: `${storageRule.expects}, or { snapshot: SnapshotStorage }`,
    accepts: (value) => isStorage(value) || (is.isObject(value) && snapshots.accepts(value.snapshot)),
  }
}
