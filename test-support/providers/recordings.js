// Recordings of real providers. They belong to another project, so they live beside the repository, not in it.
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

/** The events of a `.chunks.txt` file, which holds one JSON value a line. */
export function recordedEvents(protocol, name) {
  const lines = readRecording(protocol, name).split('\n')
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line))
}
