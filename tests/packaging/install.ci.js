// What npm runs, and what it leaves, on each way of installing. git.ci.js makes the real build from git.
import assert from 'node:assert/strict'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { readJson, replaceFile } from '../../scripts/lib/files.js'
import { root } from '../../scripts/lib/shell.js'
import { createProject, run, tempFolder } from '../../test-support/project.js'

const IMPORT = ['node', '--input-type=module', '--eval', "console.log((await import('belay-agents')).Agent.name)"]

test('an installed tarball has no install script, and the links of its README lead to files in it', async () => {
  const installed = join(await createProject(['tests/packaging/app']), 'node_modules/belay-agents')
  const scripts = Object.keys(readJson(join(installed, 'package.json')).scripts)
  assert.deepEqual(
    scripts.filter((name) => /^((pre|post)?install|prepare)$/.test(name)),
    [],
  )

  const pages = new Set(['README.md'])
  const broken = []
  for (const page of pages) {
    const prose = readFileSync(join(installed, page), 'utf8').replace(/```.*?```|`[^`\n]*`/gs, '')
    for (const [, link] of prose.matchAll(/\]\((?!\w+:)([^)#]+)[^)]*\)/g)) {
      const path = join(dirname(page), link)
      if (!existsSync(join(installed, path))) broken.push(`${page}: ${link}`)
      else if (path.endsWith('.md')) pages.add(path)
    }
  }
  assert.deepEqual(broken, [])
  assert.ok(pages.has('docs/providers/bedrock.md'))
})

/** A fresh clone with the real scripts in its manifests. Its build only copies pkg/, and is counted. */
function freshClone() {
  const [folder, log] = [tempFolder(), join(tempFolder(), 'builds')]
  const { devDependencies, ...manifest } = readJson(join(root, 'package.json'))
  replaceFile(join(folder, 'package.json'), JSON.stringify(manifest))
  replaceFile(
    join(folder, 'scripts/build.js'),
    `import { appendFileSync, cpSync } from 'node:fs'
    cpSync(${JSON.stringify(join(root, 'pkg'))}, 'pkg', { recursive: true })
    appendFileSync(${JSON.stringify(log)}, '.')`,
  )
  cpSync(join(root, '.gitignore'), join(folder, '.gitignore'))
  writeFileSync(log, '')
  return { folder, builds: () => readFileSync(log, 'utf8').length }
}

test('npm pack builds, and so does installing from git, once each', async () => {
  const { folder, builds } = freshClone()
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false']
  await run(folder, ['git', 'init'])
  await run(folder, ['git', 'add', '--all'])
  await run(folder, ['git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--message', 'Clone'])
  const project = await createProject(['tests/packaging/app'], { source: `git+file://${folder}` })
  assert.deepEqual([await run(project, IMPORT), builds()], ['Agent\n', 1])

  assert.match(await run(folder, ['npm', 'pack', '--dry-run', '--json']), /pkg\/entries\/index\.js/)
  assert.equal(builds(), 2)
})

const examples = readdirSync(join(root, 'examples')).filter((name) =>
  existsSync(join(root, 'examples', name, 'package.json')),
)

for (const name of examples) {
  test(`installing examples/${name} builds the package only if it is not built`, async () => {
    const { folder, builds } = freshClone()
    const example = join(folder, 'examples', name)
    const { scripts, dependencies } = readJson(join(root, 'examples', name, 'package.json'))
    const manifest = { scripts, dependencies: { 'belay-agents': dependencies['belay-agents'] } }
    replaceFile(join(example, 'package.json'), JSON.stringify(manifest))

    await run(example, ['npm', 'install'])
    assert.deepEqual([await run(example, IMPORT), builds()], ['Agent\n', 1])
    rmSync(join(example, 'node_modules'), { recursive: true })
    await run(example, ['npm', 'install'])
    assert.deepEqual([await run(example, IMPORT), builds()], ['Agent\n', 1])
  })
}
