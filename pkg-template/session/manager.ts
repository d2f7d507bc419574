import { CancelledError } from '../base/errors.js'
import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import { Message, type MessageData } from '../content/message.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { AfterInvocationEvent, AfterModelCallEvent, InitializedEvent, MessageAddedEvent } from '../contract/events.js'
import { scopeOf } from '../state/scope.js'
import { type Storage, storageRule } from '../storage/storage.js'
import { type Archive, KeyedArchive, SnapshotStorageArchive } from './archive.js'
import * as ids from './ids.js'
import { StorageJournal } from './journal.js'
import { prepareRestore } from './restore.js'
import type { SaveLatestStrategy, SessionManagerConfig, SessionStorage, SnapshotTriggerCallback } from './types.js'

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
  readonly #isDurable: boolean
  readonly #journals = new WeakMap<LocalAgent, StorageJournal>()
  #knownArchive: Archive | undefined

  constructor(config: SessionManagerConfig = {}) {
    super()
    is.checkOptions('SessionManager', config, {
      sessionId: ids.identifier,
      storage: sessionStorageRule(config?.durable === true),
      saveLatestOn: is.oneOf('invocation', 'message', 'trigger'),
      snapshotTrigger: is.function,
      durable: is.boolean,
      multiAgentSaveLatestOn: is.refused('leave it out, since Belay has no Graph or Swarm'),
    })
    this.#sessionId = config.sessionId ?? 'default-session'
    this.#saveLatestOn = config.saveLatestOn ?? 'invocation'
    this.#snapshotTrigger = config.snapshotTrigger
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
    const journal = this.#journalOf(agent)
    if (journal) scopeOf(agent).journal = journal
    const savesByItself = this.#saveLatestOn !== 'trigger'

    agent.addHook(InitializedEvent, async () => {
      const hadMessages = agent.messages.length > 0
      if (!(await this.#restoreAtStart(agent))) return
      if (isKeptByServer(agent)) agent.messages.length = 0
      if (hadMessages) {
        logger.warn(
          `agent_id=<${agent.id}>, session_id=<${this.sessionId}> | the session replaced the agent's messages`,
        )
      }
    })
    if (this.#saveLatestOn === 'message') {
      agent.addHook(MessageAddedEvent, async () => {
        if (!journal?.isOpen) await this.#saveLatest(agent)
      })
    }
    // What a guardrail has taken out of the history must not stay in storage.
    agent.addHook(AfterModelCallEvent, async ({ stopData }) => {
      if (stopData?.redaction && (savesByItself || journal)) await this.#saveLatest(agent)
    })
    // Two hooks, which run last first, so that the trigger is asked in its own run even if the save is given up.
    agent.addHook(AfterInvocationEvent, async () => {
      if (this.#snapshotTrigger?.({ agentData: agent })) await this.#saveTriggered(agent)
    })
    agent.addHook(AfterInvocationEvent, async () => {
      // A journal writes its snapshot later, when the last hook has run.
      if (savesByItself && !journal) await this.#saveLatest(agent)
    })
  }

  /** Replaces the latest snapshot, or with `isLatest: false` adds one to the history under a new id. */
  async saveSnapshot(params: { target: LocalAgent; isLatest: boolean }): Promise<void> {
    is.checkOptions('saveSnapshot', params, { target: is.required(is.object), isLatest: is.required(is.boolean) })
    const { target, isLatest } = params
    if (isLatest) return this.#saveLatest(target)
    await this.#archive.save(idOf(target), target.takeSnapshot({ preset: 'session' }), ids.newSnapshotId())
  }

  /** Loads the latest snapshot, or one from the history, into the agent. Gives false if there is none. */
  async restoreSnapshot(params: { target: LocalAgent; snapshotId?: string }): Promise<boolean> {
    is.checkOptions('restoreSnapshot', params, { target: is.required(is.object), snapshotId: ids.identifier })
    const { target, snapshotId } = params
    const journal = this.#journalOf(target)
    await this.#archive.saves.wait()
    if (journal && snapshotId === undefined) return journal.load()
    const snapshot = await scopeOf(target).grace.unlessAbandoned(this.#archive.load(idOf(target), snapshotId))
    if (snapshot) prepareRestore(snapshot, this.#archive.nameOf(target.id, snapshotId))(target)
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

  /** Deletes all that is stored for the session. Agents keep what they have in memory. */
  async deleteSession(): Promise<void> {
    await this.#archive.saves.wait()
    this.#archive.saves.drop()
    await this.#archive.deleteAll(this.#isDurable)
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
      if (mayWrite()) await this.#saveLatest(agent)
    })
  }

  async #saveLatest(agent: LocalAgent): Promise<void> {
    const journal = this.#journalOf(agent)
    if (journal) return journal.save()
    const snapshot = agent.takeSnapshot({ preset: 'session' })
    const scope = scopeOf(agent)
    const again = () => this.#saveLatest(agent)
    scope.saveAgain = again
    await this.#archive.saves.track(agent.id, async (mayWrite) => {
      // What cannot be opened may be a newer version's, or mendable by hand, so it is never overwritten.
      const stored = await this.#archive.load(agent.id)
      if (stored) prepareRestore(stored, this.#archive.nameOf(agent.id))
      if (mayWrite()) await this.#archive.save(agent.id, snapshot)
    })
    if (scope.saveAgain === again) scope.saveAgain = undefined
  }

  #journalOf(agent: LocalAgent): StorageJournal | undefined {
    const [archive, agentId] = [this.#archive, idOf(agent)]
    if (this.#isDurable && archive instanceof KeyedArchive && !this.#journals.has(agent)) {
      const snapshotsEachRun = this.#saveLatestOn !== 'trigger'
      this.#journals.set(agent, new StorageJournal(agent, archive, archive.layoutOf(agentId), snapshotsEachRun))
    }
    return this.#journals.get(agent)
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

function idOf({ id }: LocalAgent): string {
  is.checkOptions('Agent, with a session', { id }, { id: is.required(ids.identifier) })
  return id
}

/** Whether a stateful model's server has all of the history. It lacks the end of a run that failed. */
function isKeptByServer(agent: LocalAgent): boolean {
  const { isCut, turn } = scopeOf(agent).checkpoint
  return agent.model.stateful && !isCut && (turn !== undefined || agent.messages.at(-1)?.role === 'assistant')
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
