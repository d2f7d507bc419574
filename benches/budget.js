// Fails if what an app downloads has grown past its budget. Run it after `npm run build`.
//
// It bundles with esbuild, so that CI need not install the benchmark's packages.
import { promisify } from 'node:util'
import { brotliCompress } from 'node:zlib'
import { fail } from '../scripts/lib/shell.js'
import { APPS, bundleWithEsbuild } from '../scripts/lib/size.js'

const BASE = 'an agent and a tool'

/** In kB, with brotli. */
const BUDGETS = { [BASE]: 136, 'five protocols': 202, 'all of the root': 212, 'all of slim': 120 }

/** What each subpath may add to the base, so that a change to the core moves none of these. */
const SUBPATH_BUDGETS = {
  'ai-sdk': 26, // With the store.
  'experimental/vended-tools/stop': 2,
  'background-tasks': 6,
  experimental: 9,
  inspector: 12,
  'models/anthropic': 20,
  'models/bedrock': 25,
  'models/google': 21.5,
  'models/local': 38, // Both models.
  'models/openai': 31.5,
  'models/routing': 5,
  'models/vercel': 27,
  multiagent: 23,
  output: 3,
  page: 20,
  react: 25, // With the store, as are the other frameworks.
  sandbox: 1.5,
  storage: 2.5,
  svelte: 25,
  'storage/search': 4,
  telemetry: 1,
  testing: 22.5,
  ui: 33, // With the SessionManager that createThreads makes.
  'vended-interventions/hitl': 5,
  'vended-interventions/steering': 5,
  // With the MemoryManager and IndexedDbStorage.
  'vended-memory-stores/file-memory-store': 13,
  'vended-memory-stores/test-memory-store': 13,
  'vended-plugins': 6,
  'vended-plugins/context-injector': 1,
  'vended-plugins/context-offloader': 4,
  'vended-plugins/goal': 3,
  'vended-tools': 7.5,
  'vended-tools/handoff-to-user': 1,
  'vended-tools/http-request': 3,
  'vended-tools/notebook': 2,
  'vended-tools/shell': 1.5,
  'vended-tools/sleep': 1.5,
  'vended-tools/web-fetch': 5,
  vue: 25,
  webmcp: 4,
  worker: 28, // Both sides, with the store.
}

const measure = async ([app, source]) => {
  const { code } = await bundleWithEsbuild(source)
  return [app, (await promisify(brotliCompress)(code)).length / 1000]
}
const sizes = Object.fromEntries(await Promise.all(Object.entries(APPS).map(measure)))

const over = Object.keys(APPS).filter((app) => {
  const [kB, budget] =
    app in BUDGETS ? [sizes[app], BUDGETS[app]] : [sizes[app] - sizes[BASE], SUBPATH_BUDGETS[app] ?? 0]
  console.log(`${app} ${app in BUDGETS ? 'is' : 'adds'} ${kB.toFixed(1)} kB with brotli, of a budget of ${budget} kB.`)
  return kB > budget
})
if (over.length > 0) fail(`Over budget: ${over.join(', ')}. \`npm run size\` says where the bytes go.`)
