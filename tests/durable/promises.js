import assert from 'node:assert/strict'
import { PROMPT } from '../../test-support/durable/trip.js'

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
