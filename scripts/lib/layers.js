// Holds pkg-template/ to its layers. Imports of types count like any other.
import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { filesIn } from './files.js'
import { root } from './shell.js'

/** A folder imports only from itself and from the rows above it. */
const LAYERS = [
  ['base', 'wasm'],
  ['runtime'],
  ['content'],
  ['storage', 'state'],
  ['models'],
  ['contract', 'local'],
  ['retry', 'tools', 'sandbox'],
  ['conversation', 'search', 'interventions', 'session', 'routing', 'mcp', 'telemetry', 'output'],
  ['agent'],
  ['composed'],
  ['multiagent', 'memory'],
  ['ui', 'vended', 'context', 'background', 'checkpointing', 'testing'],
  ['mount', 'page'],
  ['react', 'vue', 'svelte', 'worker', 'ai-sdk', 'webmcp', 'core', 'inspector'],
  ['entries', 'slim'],
  ['webpack', 'boundary'],
]

/** The only files that may be in a circle: in Strands' API an agent names its events and tools, and they name it. */
const KNOT = ['agent', 'event-base', 'events', 'hooks', 'raise', 'result', 'tool', 'tool-registry'].map(
  (name) => `contract/${name}`,
)

/** Public fields whose type is a class further on. Each is an `import type`, and is left out of both checks. */
const BACK_REFERENCES = [
  'agent/agent > background/config', // AgentConfig.backgroundTasks
  'agent/agent > context/manager', // Agent.contextManager
  'agent/agent > memory/manager', // Agent.memoryManager
  'agent/agent > memory/types', // AgentConfig.memoryManager
  'contract/agent > context/manager', // LocalAgent.contextManager
  'contract/agent > sandbox/sandbox', // LocalAgent.sandbox
  'contract/agent > session/manager', // LocalAgent.sessionManager
  'multiagent/chat/store-types > ui/ensemble', // Graph.standIn
  'routing/candidate > routing/router', // RoutingCandidate.model
  'session/manager > multiagent/events', // SessionManager.initMultiAgent
  'session/manager > multiagent/state', // SessionManager.saveSnapshot
]

/** Entries that lie in an earlier layer's folder. */
const STRAY_ENTRIES = ['interventions/hitl']

const IMPORT = /^(?:import|export) (type )?(?:[^'=]*? from )?'(\.[^']*)\.js'|\bimport\('(\.[^']*)\.js'\)/gm

/** Prints each import that breaks a rule, and says whether there was none. */
export function keepsToLayers() {
  const imports = readImports(join(root, 'pkg-template'))
  const faults = [...imports]
    .flatMap(([file, targets]) => [...targets.map((target) => importFault(file, target)), circleFault(file, imports)])
    .filter(Boolean)
  for (const fault of faults) console.error(fault)
  return faults.length === 0
}

/** What each file imports. Files go by their path in `folder`, with no extension. */
function readImports(folder) {
  const imports = new Map()
  for (const name of filesIn(folder).filter((name) => name.endsWith('.ts'))) {
    const file = name.replaceAll('\\', '/').slice(0, -'.ts'.length)
    const matches = [...readFileSync(join(folder, name), 'utf8').matchAll(IMPORT)]
    const targets = matches.flatMap(([, isType, path, dynamicPath]) => {
      const target = posix.join(file, '..', path ?? dynamicPath)
      return isType && BACK_REFERENCES.includes(`${file} > ${target}`) ? [] : target
    })
    imports.set(file, targets)
  }
  return imports
}

function importFault(file, target) {
  const [from, to] = [file, target].map((path) => (STRAY_ENTRIES.includes(path) ? 'entries' : path.split('/')[0]))
  const [fromRow, toRow] = [from, to].map((folder) => LAYERS.findIndex((row) => row.includes(folder)))
  if (fromRow < 0 || toRow < 0) return `${fromRow < 0 ? file : target} is in no layer`
  if (from !== to && toRow >= fromRow) return `${file} imports ${target}, but ${to} is not in a row above ${from}`
  if (target.endsWith('/index')) return `${file} imports the entry ${target}, in place of the file that has the name`
}

function circleFault(file, imports) {
  const circle = shortestCircle(file, imports)
  if (circle && !KNOT.includes(file)) return `a circle: ${circle.join(' > ')}`
  if (!circle && KNOT.includes(file)) return `${file} is in no circle now, so take it off the knot's list`
}

function shortestCircle(start, imports) {
  const paths = new Map([[start, [start]]])
  for (const [file, path] of paths) {
    for (const target of imports.get(file) ?? []) {
      if (target === start) return [...path, start]
      if (!paths.has(target)) paths.set(target, [...path, target])
    }
  }
}
