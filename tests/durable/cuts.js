// Breaks a run at every change that it makes to its storage.
import assert from 'node:assert/strict'
import { setImmediate as tick } from 'node:timers/promises'
import { StorageError } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { houseAgent } from '../../test-support/durable/house.js'
import { carryOn, PROMPT, stateOf, tripAgent } from '../../test-support/durable/trip.js'
import { logs, warnings } from '../../test-support/logs.js'
import { copyOf } from '../../test-support/storage.js'
import { assertChildrenKeptPromises, assertPromisesKept } from './promises.js'

/** Passes each write and delete to `onChange(apply, number, kind)`. */
function watch(storage, onChange) {
  let changes = 0
  for (const kind of ['write', 'delete']) {
    const change = storage[kind].bind(storage)
    storage[kind] = (...args) => onChange(() => change(...args), changes++, kind)
  }
  return storage
}

/** Tools that end at different times, so that each result is a write of its own. */
async function work(name) {
  for (let turns = { search: 4, book: 2, paint: 3 }[name] ?? 0; turns > 0; turns--) await tick()
}

/** Runs on a copy of `disk` until change number `at`, where the page dies. Gives the disk as it was left. */
async function live(disk, notes, { at, lands, saveLatestOn, newAgent = tripAgent }) {
  let isDead = false
  const note = (text) => isDead || notes.push(text)
  const storage = await copyOf(disk)
  const outcome = await new Promise((resolve, reject) => {
    watch(storage, async (apply, number) => {
      await tick()
      if (!isDead && (number !== at || lands)) await apply()
      if (!isDead && number !== at) return
      note('cut')
      isDead = true
      resolve(undefined)
      await new Promise(() => {})
    })
    carryOn(newAgent({ storage, note, work, saveLatestOn }), note).then(resolve, reject)
  })
  return { disk: storage, outcome }
}

async function assertRecovers(disk, notes, saveLatestOn) {
  const hadBegun = notes.includes('asked 0')
  const { disk: after, outcome } = await live(disk, notes, { saveLatestOn })
  if (hadBegun) assert.deepEqual(outcome.found.history[0], [PROMPT])
  assertPromisesKept(notes, outcome.left)
  assert.deepEqual((await live(after, [], { saveLatestOn })).outcome.found, outcome.left)
  return outcome
}

export async function assertSurvivesEachCut({ lands, saveLatestOn }) {
  const seen = new Set()
  for (let at = 0; ; at++) {
    const notes = []
    const { disk, outcome } = await live(new InMemoryStorage(), notes, { at, lands, saveLatestOn })
    if (outcome) break
    const { found, left } = await assertRecovers(disk, notes, saveLatestOn)
    if (found.unfinished) seen.add('unfinished')
    if (found.pending.length > 0) seen.add('pending')
    if (/unknown/.test(left.history[2][1])) seen.add('unknown')
    if (notes.filter((note) => note === 'ran search').length > 1) seen.add('repeated')
  }
  assert.deepEqual([...seen].sort(), ['pending', 'repeated', 'unfinished', 'unknown'])
}

export async function assertSurvivesEachFailure(options) {
  let at = 0
  while (await failAndRecover({ ...options, at })) at++
  assert.ok(at > 12)
}

async function assertChildrenRecover(disk, notes, saveLatestOn) {
  const { disk: after, outcome } = await live(disk, notes, { saveLatestOn, newAgent: houseAgent })
  assertChildrenKeptPromises(notes, outcome.left)
  return { after, ...outcome }
}

/** The same for a run with children and steering. With `twice`, the page that recovers dies too. */
export async function assertChildrenSurviveEachCut({ lands, saveLatestOn, twice, every = 1 }) {
  const found = []
  for (let at = 0; ; at += every) {
    const notes = []
    const options = { lands, saveLatestOn, newAgent: houseAgent }
    let { disk, outcome } = await live(new InMemoryStorage(), notes, { ...options, at })
    if (outcome) break
    if (twice) ({ disk } = await live(disk, notes, { ...options, at: at % 7 }))
    const recovered = await assertChildrenRecover(disk, notes, saveLatestOn)
    found.push(recovered.found)
    // From here on it only deletes old entries.
    if (recovered.found.history.length > 8 && !recovered.found.unfinished) break
  }
  assert.ok(found.length * every > 25 && found.some(({ pending }) => pending.includes('approve')))
}

/** Each write fails once. Either a reload or the same agents can then finish the run. */
export async function assertChildrenSurviveEachFailure({ lands }) {
  for (let at = 0; ; at++) {
    const notes = []
    const note = (text) => notes.push(text)
    let writes = 0
    const storage = watch(new InMemoryStorage(), async (apply, _number, kind) => {
      await tick()
      if (kind !== 'write' || writes++ !== at) return apply()
      if (lands) await apply()
      note('failed')
      throw new Error('the disk is full')
    })
    const agent = houseAgent({ storage, note, work })
    await carryOn(agent, note).catch((error) => assert.ok(error instanceof StorageError, `write ${at}: ${error}`))
    if (!notes.includes('failed')) return assert.ok(at > 25)
    await assertChildrenRecover(storage, [...notes])
    assertChildrenKeptPromises(notes, (await carryOn(agent, note)).left)
  }
}

export async function assertSurvivesEachPairOfCuts() {
  for (let first = 0; ; first++) {
    const earlier = []
    const { disk, outcome } = await live(new InMemoryStorage(), earlier, { at: first })
    if (outcome) return assert.ok(first > 12)
    for (let second = 0; ; second++) {
      const notes = [...earlier]
      const again = await live(disk, notes, { at: second, lands: true })
      if (again.outcome) break
      await assertRecovers(again.disk, notes)
    }
  }
}

/** Gives false if the run has no change numbered `at`. */
async function failAndRecover({ at, lands, lasts, saveLatestOn }) {
  const notes = []
  const note = (text) => notes.push(text)
  const failures = []
  let isMended = false
  const storage = watch(new InMemoryStorage(), async (apply, number, kind) => {
    await tick()
    if (isMended || number < at || (number > at && !lasts)) return apply()
    if (lands && number === at) await apply()
    failures.push(kind)
    if (kind === 'write') note('failed')
    throw new Error('the disk is full')
  })
  const agent = tripAgent({ storage, note, work, saveLatestOn })
  logs.length = 0
  const error = await carryOn(agent, note).then(
    () => undefined,
    (thrown) => thrown,
  )
  if (failures.length === 0) return false

  if (failures.includes('write')) {
    assert.ok(error instanceof StorageError, `change ${at}: ${error}`)
    assert.match(error.message, /^Could not write "session\/.*\.json": the disk is full$/)
    const later = notes.slice(notes.indexOf('failed')).filter((text) => /^(ran|asked)/.test(text))
    assert.deepEqual(later, [], `change ${at}: the run went on`)
  } else {
    assert.equal(error, undefined)
    assert.match(warnings()[0], /old entries were not deleted/)
  }
  assert.deepEqual(stateOf(agent).history[0], [PROMPT])

  // Either a reload or the same agent can finish the run.
  await assertRecovers(storage, [...notes], saveLatestOn)
  isMended = true
  assertPromisesKept(notes, (await carryOn(agent, note)).left)
  return true
}
