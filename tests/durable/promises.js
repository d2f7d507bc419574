import assert from 'node:assert/strict'
import { PROMPT } from '../../test-support/durable/trip.js'

/** Asserts what a durable run promises of the work on a house, whose agents are children. */
export function assertChildrenKeptPromises(notes, { history, unfinished, pending }) {
  const story = `\n${notes.join(', ')}\n${JSON.stringify(history)}`
  const isSteer = (text) => text.startsWith('steer-')
  const said = history.filter(([first]) => !isSteer(first))
  const known = (text) =>
    text.replace(/The run was cut off while this tool was running, so its outcome is unknown\./g, '?')
  const [plumbed, painted] = said[2].map(known)
  assert.match(plumbed, /^plumber\((measure ok|\?), supplier\(quote ok, (pay ok|\?)\)\)$/, story)
  assert.match(painted, /^painter\((paint ok|\?)\)$/, story)
  assert.deepEqual(said[4].map(known), [painted], `the painter forgot its first call${story}`)
  assert.match(known(said[7][0]), /^clerk\((file ok|\?)\)$/, story)
  assert.deepEqual([said.length, unfinished, pending], [8, false, []], story)

  for (const name of ['measure', 'quote', 'pay', 'paint', 'file']) {
    const runs = notes.flatMap((note, index) => (note === `ran ${name}` ? index : []))
    const [seenAt, isReported] = [notes.indexOf(`saw ${name} ok`), said.flat().join().includes(`${name} ok`)]
    assert.ok(name === 'quote' || runs.length <= 1, `${name} ran twice${story}`)
    assert.ok(runs.length > 0 || !isReported, `${name} never ran${story}`)
    if (seenAt >= 0) assert.ok(isReported && runs.at(-1) < seenAt, `${name} finished, and was forgotten${story}`)
  }
  assert.ok(!notes.includes('ran pay') || notes.slice(0, notes.indexOf('ran pay')).includes('approved'), story)

  const delivered = history.flat().filter(isSteer)
  assert.equal(new Set(delivered).size, delivered.length, `steering came twice${story}`)
  for (const [index, note] of notes.entries()) {
    if (!note.startsWith('steered ') || notes.slice(0, index).includes('failed')) continue
    assert.ok(delivered.includes(note.slice('steered '.length)), `steering was lost${story}`)
  }
}

/** Asserts what a durable run promises of a trip. `notes` has a "cut" wherever it was cut off. */
export function assertPromisesKept(notes, { history, appState, unfinished, pending }) {
  const story = `\n${notes.join(', ')}\n${JSON.stringify(history)}`
  const count = (note, from = 0) => notes.slice(from).filter((each) => each === note).length
  const [prompt, calls, results, lastCall, [notified], answer, ...more] = history
  assert.deepEqual(
    [prompt, calls, lastCall, answer, more, unfinished, pending],
    [[PROMPT], ['search()', 'book()', 'pay()'], ['notify()'], ['All done'], [], false, []],
    story,
  )

  const [searched, booked, paid] = results
  assert.equal(searched, 'search ok', `an idempotent tool always finishes${story}`)
  for (const [name, result] of Object.entries({ search: searched, book: booked, pay: paid, notify: notified })) {
    const runs = count(`ran ${name}`)
    if (name !== 'search') assert.ok(runs <= 1, `${name} ran twice${story}`)
    if (result === `${name} ok`) assert.ok(runs > 0 && appState[name] === 'done', `${name} left no trace${story}`)
    else assert.match(result, /outcome is unknown/, story)

    const seenAt = notes.indexOf(`saw ${name} ok`)
    if (seenAt < 0) continue
    assert.equal(result, `${name} ok`, `the result of ${name} was shown and then lost${story}`)
    assert.equal(count(`ran ${name}`, seenAt), 0, `${name} ran after it had finished${story}`)
  }

  const never = (note, after) => assert.ok(!notes.includes(after) || count(note, notes.indexOf(after)) === 0, story)
  for (const name of ['search', 'book', 'pay']) never('asked 0', `ran ${name}`)
  never('asked 1', 'ran notify')
  assert.ok(!notes.includes('ran pay') || notes.slice(0, notes.indexOf('ran pay')).includes('approved'), story)
}
