// Every export and public member of Strands is in Belay, or is named here and in docs/from-strands.md as missing.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { filesIn } from '../../scripts/lib/files.js'
import { root } from '../../scripts/lib/shell.js'

const SUBPATHS = [
  '',
  'models/anthropic',
  'models/bedrock',
  'models/google',
  'models/openai',
  'models/routing',
  'models/vercel',
  'experimental',
  'multiagent',
  'sandbox',
  'storage',
  'storage/search',
  'telemetry',
  'vended-interventions/hitl',
  'experimental/vended-tools/stop',
  'vended-interventions/steering',
  'vended-plugins/context-injector',
  'vended-plugins/context-offloader',
  'vended-plugins/goal',
  'vended-tools/handoff-to-user',
  'vended-tools/http-request',
  'vended-tools/notebook',
  'vended-tools/shell',
  'vended-tools/sleep',
  'vended-tools/web-fetch',
  'vended-memory-stores/file-memory-store',
  'vended-memory-stores/test-memory-store',
]

const MISSING_EXPORTS = ['FileStorage', 'LocalFileStorage', 'S3Storage']

const MISSING_MEMBERS = []

// Strands' own module imports the OTLP exporters, which nothing else here needs.
const TELEMETRY = { setupTracer() {}, setupMeter() {}, getTracer() {}, getMeter() {} }

const load = (name, subpath) => import([name, subpath].filter(Boolean).join('/'))

/** The public members that a package's declarations give each class, inherited ones included. */
function declaredMembers(folder) {
  const classes = new Map()
  for (const file of filesIn(folder).filter(
    (file) => file.endsWith('.d.ts') && !/^(wasm|vended-plugins|vended.offloader)/.test(file),
  )) {
    // A member that is documented as internal is no part of the API.
    const code = readFileSync(join(folder, file), 'utf8')
      .replace(/\/\*\*(?:(?!\*\/).)*@internal.*?\*\/\s*(?!\s|export)/gs, 'private ')
      .replace(/\/\*.*?\*\//gs, '')
    for (const [, className, head, body] of code.matchAll(
      /declare (?:abstract )?class (\w+)(.*) \{\n([\s\S]*?)^\}/gm,
    )) {
      const members = body.matchAll(
        /^ {4}(?!private|constructor|readonly \[)(?:(?:abstract|readonly|protected|static|[gs]et) )*([a-z]\w*)/gim,
      )
      const parent = /extends (\w+)/.exec(head.replace(/^<.*?>(?= extends| implements|$)/, ''))?.[1]
      classes.set(className, { parent, own: Array.from(members, (match) => match[1]) })
    }
  }
  const membersOf = (className) => {
    const { own = [], parent } = classes.get(className) ?? {}
    return className === 'Error' ? ['name'] : [...own, ...(parent ? membersOf(parent) : [])]
  }
  return membersOf
}

test('exports', async () => {
  const missing = new Set()
  for (const subpath of SUBPATHS) {
    const theirs = subpath === 'telemetry' ? TELEMETRY : await load('@strands-agents/sdk', subpath)
    const ours = await load('belay-agents', subpath)
    for (const name of Object.keys(theirs)) if (typeof ours[name] !== typeof theirs[name]) missing.add(name)
  }
  assert.deepEqual([...missing].sort(), MISSING_EXPORTS.toSorted())
})

test('members of classes', async () => {
  const [theirs, ours] = ['node_modules/@strands-agents/sdk/dist/src', 'pkg'].map((folder) =>
    declaredMembers(join(root, folder)),
  )
  const exported = await Promise.all(SUBPATHS.map((subpath) => load('belay-agents', subpath)))
  const members = [...new Set(exported.flatMap(Object.keys))].flatMap((name) =>
    theirs(name).map((member) => [name, member]),
  )
  assert.ok(members.length > 350, `only ${members.length} members were found`)
  const missing = members.filter(([name, member]) => !ours(name).includes(member)).map((pair) => pair.join('.'))
  assert.deepEqual([...new Set(missing)].sort(), MISSING_MEMBERS)
})

test('the docs name all that is missing', () => {
  const page = readFileSync(new URL('../../docs/from-strands.md', import.meta.url), 'utf8')
  const names = [...MISSING_EXPORTS, ...MISSING_MEMBERS.map((member) => member.split('.')[1])]
  assert.deepEqual(
    names.filter((name) => !new RegExp(`[\`.]${name}\``).test(page)),
    [],
  )
})
