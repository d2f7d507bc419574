import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { root } from './shell.js'

/** The files at any depth of a folder, relative to it. Installed packages are left out. */
export function filesIn(folder) {
  if (!existsSync(folder)) return []
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => name !== 'node_modules')
  const inside = (name) => filesIn(join(folder, name)).map((file) => join(name, file))
  return entries.flatMap((entry) => (entry.isDirectory() ? inside(entry.name) : entry.name)).sort()
}

export function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'))
}

/** Replaces a file in one step, so that a page or test that is reading it never sees half. */
export function replaceFile(path, content) {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return
  mkdirSync(dirname(path), { recursive: true })
  // Test processes that run side by side may make the same file.
  const draft = `${path}.${process.pid}.new`
  writeFileSync(draft, content)
  renameSync(draft, path)
}

/** Calls `make`, unless `output` exists and was made from inputs with the same names and contents. */
export function makeIfStale({ output, inputs }, make) {
  const hash = createHash('sha256')
  for (const input of inputs) hash.update(input.replace(root, '')).update(readFileSync(input))
  const digest = hash.digest('hex')
  const stamp = `${output}.stamp`
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return
  // An interrupted step must not pass for the one before it.
  replaceFile(stamp, '')
  make()
  replaceFile(stamp, digest)
}
