// What a `SessionManager` does for a graph or a swarm. It is here so that an app with neither does not download it.
import * as is from '../base/options.js'
import { KeyedArchive } from '../session/archive.js'
import { type Keeper, StoredConversation } from '../session/conversation.js'
import * as ids from '../session/ids.js'
import { StorageJournal } from '../session/journal.js'
import type { MultiAgentSession, SessionSetting, SnapshotRequest } from '../session/multi-agent.js'
import { PlainSession } from '../session/plain.js'
import type { CurrentRun } from './current-run.js'
import { AfterMultiAgentInvocationEvent, AfterNodeCallEvent, type MultiAgent } from './events.js'
import { writeSnapshot } from './snapshot.js'
import type { MultiAgentState } from './state.js'

/** Past this many results, a plain session adds each node to a journal. To rewrite them all each time is quadratic. */
const MOST_RESULTS_TO_REWRITE = 50

export class OrchestratorSession implements MultiAgentSession {
  readonly #run: CurrentRun
  readonly #setting: SessionSetting
  readonly #keeper: Keeper

  constructor(run: CurrentRun, setting: SessionSetting) {
    const { id } = run
    const { archive, isDurable } = setting
    is.checkOptions('Graph or Swarm, with a session', { id }, { id: is.required(ids.identifier) })
    this.#run = run
    this.#setting = setting
    const noLock = async () => async () => {}
    this.#keeper =
      archive instanceof KeyedArchive
        ? new StorageJournal(run, archive, archive.layoutOf(id), true, isDurable ? undefined : noLock)
        : new PlainSession(run, archive, true, () => {})
  }

  /** Absent with a `SnapshotStorage`, which has no keys. */
  get conversation(): StoredConversation | undefined {
    const { archive, isDurable } = this.#setting
    if (!(archive instanceof KeyedArchive)) return undefined
    const conversation = new StoredConversation(archive.storage, archive.layoutOf(this.#run.id), this.#keeper)
    return Object.assign(conversation, { isDurable })
  }

  async attach(orchestrator: MultiAgent): Promise<void> {
    const { isDurable, saveOn } = this.#setting
    const keeper = this.#keeper
    await this.restore({})
    if (isDurable) {
      this.#run.scope.journal = keeper
      return
    }
    let hasSaved = false
    this.#run.scope.journal = {
      open: () => {
        hasSaved = false
        return keeper.open()
      },
      close: () => keeper.close(),
      hold: () => keeper.hold(),
      storeSteering: () => keeper.storeSteering(),
    }
    orchestrator.addHook(AfterMultiAgentInvocationEvent, () => keeper.save())
    if (saveOn === 'invocation') return
    orchestrator.addHook(AfterNodeCallEvent, async ({ state }) => {
      // With no lock, each invocation needs a journal of its own, which its first snapshot begins.
      await ((hasSaved && state.results.length > MOST_RESULTS_TO_REWRITE && keeper.record?.()) || keeper.save())
      hasSaved = true
    })
  }

  async save({ state, isLatest }: SnapshotRequest): Promise<void> {
    const run = this.#run
    const isOwn = state === undefined || state === run.progress.state
    if (isOwn && isLatest) return this.#keeper.save()
    const snapshot = isOwn ? run.snapshot() : writeSnapshot(run.id, state as MultiAgentState)
    await this.#setting.archive.save(run.id, snapshot, isLatest ? undefined : ids.newSnapshotId())
  }

  async restore({ state, snapshotId }: SnapshotRequest): Promise<boolean> {
    const { archive } = this.#setting
    const run = this.#run
    await archive.saves.wait()
    if (!state && snapshotId === undefined) return this.#keeper.load()
    const snapshot = await archive.load(run.id, snapshotId)
    if (!snapshot) return false
    const name = archive.nameOf(run.id, snapshotId)
    if (state) fill(state as MultiAgentState, run.open(snapshot, name).state)
    else run.prepareRestore(snapshot, name)()
    return true
  }
}

function fill(state: MultiAgentState, { startTime, steps, results, app, nodes }: MultiAgentState): void {
  Object.assign(state, { startTime, steps, results, app })
  for (const [id, node] of nodes) (state.nodes as Map<string, unknown>).set(id, node)
}
