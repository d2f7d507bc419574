// Thousands of tool runs in Chromium over real sockets, with default settings, while a fifth of the requests are struck.
//
//   npm run soak [-- --runs 10000 --seed 1]
//
// It fails if a tool repeats, an answer is wrong, a run is lost with attempts to spare, or memory grows.
import { createHash } from 'node:crypto'
import { parseArgs } from 'node:util'
import { fail } from '../scripts/lib/shell.js'
import { startBrowser } from '../test-support/browser.js'
import { TRANSIENT } from '../test-support/faults/faults.js'
import { startFaultServer } from '../test-support/faults/server.js'
import { PROTOCOLS } from '../test-support/providers/protocols.js'

const NATIVE = ['bedrock', 'chat', 'responses', 'anthropic', 'google']
const AGENTS = 50
const STRUCK_SHARE = 0.2
const DEFAULT_ATTEMPTS = 6
const ALLOWED_GROWTH = 0.1

// With default settings, each stall would take ten minutes.
const FAULTS = Object.keys(TRANSIENT).filter((name) => !name.startsWith('a stall'))
/** The reply still arrives whole, so these excuse no lost run. */
const HARMLESS = ['one byte at a time', 'a body left open after the last event']

const { runs, seed } = readOptions()
/** For each model call, the fault that each of its attempts drew, if any. */
const draws = new Map()
const servers = await Promise.all(NATIVE.map((name) => startFaultServer(PROTOCOLS[name], { strike })))
const browser = await startBrowser({ asShipped: true })

try {
  const page = await browser.newPage()
  const endpoints = NATIVE.map((protocol, index) => ({ protocol, url: servers[index].url }))
  const mishaps = []
  const readings = []
  for (const [from, to] of [
    [0, runs / 10],
    [runs / 10, runs],
  ]) {
    const inPage = async (options) => (await import('/benches/soak-page.js')).runMany(options)
    mishaps.push(...(await page.evaluate(inPage, { endpoints, from, to, agents: AGENTS })))
    readings.push(await readMemory(page))
    report(to, mishaps, readings.at(-1))
  }
  const problems = [...mishaps.filter((mishap) => !isExcused(mishap)).map(describe), ...growthOf(...readings)]
  for (const problem of problems) console.error(`FAILED: ${problem}`)
  if (problems.length > 0) process.exitCode = 1
} finally {
  await browser.close()
  for (const server of servers) server.close()
}

/** A draw follows from the seed and the attempt alone, so timing does not change who is struck. */
function strike({ prompt, turn }) {
  const call = `${prompt}, ${turn}`
  const earlier = draws.get(call) ?? []
  const draw = createHash('sha256').update(`${seed}, ${call}, ${earlier.length}`).digest().readUInt32BE() / 2 ** 32
  const fault = FAULTS[Math.floor((draw / STRUCK_SHARE) * FAULTS.length)]
  draws.set(call, [...earlier, fault])
  return TRANSIENT[fault]
}

function lastCallOf(prompt) {
  return draws.get(`${prompt}, answer`) ?? draws.get(`${prompt}, call`) ?? []
}

function isExcused({ kind, prompt }) {
  const failures = lastCallOf(prompt).filter((fault) => fault && !HARMLESS.includes(fault))
  return kind === 'lost' && failures.length === DEFAULT_ATTEMPTS
}

function describe({ kind, prompt, protocol, detail }) {
  const faults = lastCallOf(prompt).map((fault) => fault ?? 'no fault')
  return `${prompt} on ${protocol}, ${kind}: ${detail} (its last call drew: ${faults.join('; ')})`
}

async function readMemory(page) {
  const devtools = await page.context().newCDPSession(page)
  // Finalizers run between collections, and free more.
  for (let round = 0; round < 3; round++) await devtools.send('HeapProfiler.collectGarbage')
  const { usedSize } = await devtools.send('Runtime.getHeapUsage')
  await devtools.detach()
  // Once started, the glue gives the running instance's exports.
  const wasm = await page.evaluate(async () => (await import('/pkg/wasm/belay.js')).initSync().memory.buffer.byteLength)
  return { 'JS heap': usedSize, 'wasm memory': wasm }
}

function growthOf(early, late) {
  const grown = Object.keys(early).filter((name) => late[name] > early[name] * (1 + ALLOWED_GROWTH))
  return grown.map((name) => `${name} grew from ${early[name]} to ${late[name]} bytes`)
}

function report(done, mishaps, memory) {
  const requests = [...draws.values()].flat()
  const count = (kind) => mishaps.filter((mishap) => mishap.kind === kind).length
  const rows = {
    requests: `${requests.length}, of which ${requests.filter(Boolean).length} struck`,
    'runs lost': `${count('lost')}, of which ${mishaps.filter(isExcused).length} drew six faults in a row`,
    'tools repeated': count('repeated'),
    'wrong answers': count('wrong'),
    ...Object.fromEntries(Object.entries(memory).map(([name, bytes]) => [name, `${Math.round(bytes / 1024)} KiB`])),
  }
  console.log(`After ${done} runs`)
  for (const [name, value] of Object.entries(rows)) console.log(`  ${name.padEnd(16)}${value}`)
}

function readOptions() {
  const { values } = parseArgs({
    options: { runs: { type: 'string', default: '10000' }, seed: { type: 'string', default: '1' } },
  })
  if (!/^[1-9]\d*0$/.test(values.runs)) fail(`--runs takes a multiple of 10, not "${values.runs}".`)
  return { runs: Number(values.runs), seed: values.seed }
}
