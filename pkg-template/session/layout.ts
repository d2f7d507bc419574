import type { Scope } from '../state/snapshot-format.js'
import { isNamespaced } from '../storage/namespace.js'
import type { Storage } from '../storage/storage.js'

/** As in Strands, a view that the user has already namespaced gets no `session/` in front. */
export function sessionFolder(storage: Storage, sessionId: string): string {
  return `${isNamespaced(storage) ? '' : 'session/'}${sessionId}/`
}

/** The keys of one owner's conversation. All but the journal's are Strands'. */
export class Layout {
  readonly folder: string
  readonly latest: string
  readonly history: string
  readonly journals: string

  constructor(session: string, id: string, scope: Scope = 'agent') {
    this.folder = `${session}scopes/${scope}/${id}/`
    this.latest = `${this.folder}snapshots/snapshot_latest.json`
    this.history = `${this.folder}snapshots/immutable_history/`
    this.journals = `${this.folder}journal/`
  }

  /** The conversation that a key of the session belongs to. */
  static around(session: string, key: string): Layout {
    const [, scope, id = ''] = key.slice(session.length).split('/')
    return new Layout(session, id, scope as Scope)
  }

  /** The latest one when there is no id. */
  snapshot(snapshotId: string | undefined): string {
    return snapshotId === undefined ? this.latest : `${this.history}snapshot_${snapshotId}.json`
  }

  snapshotIdIn(key: string): string | undefined {
    return key.slice(this.history.length).match(/^snapshot_([^/]+)\.json$/)?.[1]
  }

  journal(journalId: string): string {
    return `${this.journals}${journalId}/`
  }

  entry(journalId: string, index: number): string {
    return `${this.journal(journalId)}${String(index).padStart(8, '0')}.json`
  }
}
