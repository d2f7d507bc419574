import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { filesIn } from './files.js'
import { fail, root, succeeds } from './shell.js'

/** Only ends a file that hangs, so that the others still report. */
const FILE_TIMEOUT_MS = 15 * 60_000

/** The files under tests/ whose names end in `suffix`. With `filters`, only those whose paths contain one. */
export function testFiles(suffix, filters = []) {
  const files = filesIn(join(root, 'tests'))
    .map((name) => join('tests', name))
    .filter((path) => path.endsWith(suffix) && !path.startsWith('tests/live/'))
    .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
  if (files.length === 0) fail(`No *${suffix} file under tests/ matches ${filters.join(' or ')}.`)
  return files
}

export function runNodeTests(files) {
  // Node's default leaves a core idle, and these tests spend much of their time waiting.
  const options = [`--test-concurrency=${availableParallelism()}`, `--test-timeout=${FILE_TIMEOUT_MS}`]
  return succeeds(process.execPath, ['--test', '--test-reporter=spec', ...options, ...files])
}
