import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The repository's folder. */
export const root = fileURLToPath(new URL('../..', import.meta.url))

/** Where missing tools are installed: outside the clone, and without replacing the user's own versions. */
export const toolsDir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay-tools')

export const isRootUser = process.getuid?.() === 0

const searchPath = [
  join(root, 'node_modules/.bin'),
  join(toolsDir, 'bin'),
  ...(process.env.PATH ?? '').split(delimiter),
  // A shell that was open when rustup was installed does not have this yet.
  join(process.env.CARGO_HOME || join(homedir(), '.cargo'), 'bin'),
  // Debian has nginx here, and leaves it off an ordinary user's path.
  '/usr/sbin',
]

function spawn(command, args, { env, ...options }) {
  const PATH = searchPath.join(delimiter)
  return spawnSync(command, args, { cwd: root, env: { ...process.env, PATH, ...env }, ...options })
}

/** Ends the script with one line of explanation. */
export function fail(message) {
  console.error(message)
  process.exit(1)
}

/** Runs a command with its output shown, and says whether it succeeded. */
export function succeeds(command, args, env) {
  const { status, error } = spawn(command, args, { env, stdio: 'inherit' })
  if (error) console.error(error.message)
  return status === 0
}

/** Runs a command with its output shown, and ends the script if it fails. */
export function run(command, args, env) {
  if (!succeeds(command, args, env)) fail(`Failed: ${command} ${args.join(' ')}`)
}

/** What a command prints, or undefined if it is missing or fails. */
export function outputOf(command, args) {
  const { status, stdout } = spawn(command, args, { encoding: 'utf8' })
  return status === 0 ? stdout.trim() : undefined
}

/** The full path of a command, or undefined. */
export function which(command) {
  return searchPath.map((folder) => join(folder, command)).find((path) => existsSync(path))
}

/** Runs every named check, even after one fails, and ends the script with the names of those that did. */
export function runChecks(checks) {
  const failed = []
  for (const [name, check] of Object.entries(checks)) {
    console.log(`\n== ${name}`)
    const start = performance.now()
    if (!check()) failed.push(name)
    console.log(`== ${name} took ${Math.round((performance.now() - start) / 1000)} s`)
  }
  if (failed.length > 0) fail(`\nFailed: ${failed.join(', ')}`)
  console.log(`\nPassed: ${Object.keys(checks).join(', ')}`)
}
