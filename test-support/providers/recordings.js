// Recordings of real providers. They belong to another project, so they live beside the repository, not in it.
import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../../scripts/lib/shell.js'

const folder = join(root, '../shared/recordings')

/** Options for a test that needs the recordings: `test('replays …', needsRecordings, () => …)`. */
export const needsRecordings = { skip: !existsSync(folder) && `there are no recordings at ${folder}` }

if (needsRecordings.skip) console.warn(`SKIPPING the tests that replay real providers: ${needsRecordings.skip}`)

/** The file names in one protocol's folder, such as `openai-chat`. Empty where the recordings are absent. */
export function recordingNames(protocol) {
  return needsRecordings.skip ? [] : readdirSync(join(folder, protocol)).sort()
}

export function readRecording(protocol, name) {
  return readFileSync(join(folder, protocol, name), 'utf8')
}

/** The events of a `.chunks.txt` file, which holds one JSON value a line, or of an `.sse` file. */
export function recordedEvents(protocol, name) {
  const text = readRecording(protocol, name)
  const lines = name.endsWith('.sse') ? text.match(/(?<=^data: ){.*/gm) : text.split('\n')
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line))
}

/** Joins what `pick(event)` finds in each event, so that a test need not quote a recording. */
export function recordedText(protocol, name, pick) {
  const text = recordedEvents(protocol, name)
    .flatMap((event) => pick(event) || [])
    .join('')
  assert.ok(text, `${name} has no such text`)
  return text
}
