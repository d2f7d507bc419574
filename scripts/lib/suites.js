import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { filesIn } from './files.js'
import { fail, root, succeeds } from './shell.js'

/** Only ends a file that hangs, so that the others still report. */
const FILE_TIMEOUT_MS = 15 * 60_000

/** The first ending that a file's name has gives its tier. */
const TIERS = {
  '.ci.js': 'ci',
  '.live.js': 'live',
  '.browser.test.js': 'browser',
  '.slow.test.js': 'slow',
  '.test.js': 'quick',
}

const tierOf = (path) => Object.entries(TIERS).find(([ending]) => path.endsWith(ending))?.[1]

/** The files under tests/ that are in one of `tiers`. With `filters`, only those whose paths contain one. */
export function testFiles(tiers, filters = []) {
  const files = filesIn(join(root, 'tests'))
    .map((name) => join('tests', name))
    .filter((path) => tiers.includes(tierOf(path)))
    .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
  if (files.length === 0) fail(`No test file matches ${filters.join(' or ')}. Tiers searched: ${tiers.join(', ')}.`)
  return files
}

export function runNodeTests(files, env) {
  // One file more than there are cores, since many spend much of their time waiting.
  const options = [`--test-concurrency=${availableParallelism() + 1}`, `--test-timeout=${FILE_TIMEOUT_MS}`]
  return succeeds(process.execPath, ['--test', '--test-reporter=spec', ...options, ...files], env)
}
