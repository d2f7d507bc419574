import assert from 'node:assert/strict'
import { cpSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { root } from '../../scripts/lib/shell.js'
import { WASM_TARGET } from '../../scripts/lib/toolchain.js'
import { run, tempFolder } from '../../test-support/project.js'
import { createApp } from './app.js'
import { ANSWER, startModel } from './model.js'

test('npm install from a git URL builds a package that works', async (t) => {
  const model = await startModel()
  t.after(() => model.close())
  const source = `git+file://${await commitWorkingTree()}`
  const project = await createApp({ source, env: { CARGO_TARGET_DIR: warmTarget() } })
  assert.equal(await run(project, ['node', 'src/node.js', model.url]), ANSWER)
})

/** A repository of the files as they are now, committed or not. */
async function commitWorkingTree() {
  const repository = tempFolder()
  const git = (...args) => run(root, ['git', '--git-dir', repository, '--work-tree', root, ...args])
  await run(repository, ['git', 'init', '--bare'])
  await git('add', '--all')
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false']
  await git(...settings.flatMap((setting) => ['-c', setting]), 'commit', '--message', 'Working tree')
  return repository
}

/** Saves compiling the dependencies again. A copy, since cargo would take the clone's output for the checkout's. */
function warmTarget() {
  const [from, to] = [resolve(root, process.env.CARGO_TARGET_DIR ?? 'target'), tempFolder()]
  for (const folder of ['release', `${WASM_TARGET}/release`]) {
    cpSync(join(from, folder), join(to, folder), { recursive: true, preserveTimestamps: true })
  }
  return to
}
