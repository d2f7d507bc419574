// The fault matrix: every row on every provider, in one engine.
import assert from 'node:assert/strict'
import { after, before, describe, test } from 'node:test'
import { PROTOCOLS } from '../../../test-support/providers/protocols.js'
import { CANCELS } from './cancel.js'
import { OFFLINE } from './offline.js'
import { CSP, PERMANENT } from './permanent.js'
import { Stage } from './stage.js'
import { OUTAGES, SURVIVED } from './transient.js'

/** Cases spend nearly all their time waiting. */
const SIDE_BY_SIDE = 48

/** It only bounds a case that is already failing. */
const TIMEOUT_MS = 240_000

/** A row is `{ name, play(stage), appliesTo(stage) }`. */
export function runMatrix(engineName, engine) {
  // Ports stay taken to the end, since a page remembers which origins have answered it.
  const servers = []
  after(() => Promise.all([engine.close(), ...servers.map((server) => server.close())]))

  function addCases(rows) {
    for (const { name, play, appliesTo = () => true } of rows) {
      for (const protocol of Object.values(PROTOCOLS)) {
        const stage = new Stage(engine, protocol, servers)
        if (appliesTo(stage)) test(`${name}, on ${protocol.name}`, { timeout: TIMEOUT_MS }, () => play(stage))
      }
    }
  }

  describe(`faults in ${engineName}`, { concurrency: SIDE_BY_SIDE }, () => {
    before(() => engine.call('assumeOnline'))
    // The longest go first.
    addCases([...OUTAGES, ...OFFLINE, ...PERMANENT, ...SURVIVED, ...CANCELS])
  })

  // Last and one by one: a policy binds the whole page, and cannot be lifted.
  describe(`a policy in ${engineName}`, () => addCases([CSP]))

  test(`nothing went uncaught in ${engineName}`, async () => assert.deepEqual(await engine.call('uncaughtErrors'), []))
}
