// What a 20,000-delta reply costs through `agent.stream()` in Chromium, against a hand-written reader.
//
//   npm run bench [-- --subjects belay,strands --protocols bedrock,chat --deliveries socket-1kB --samples 5]
//
// Times depend on the machine and its load. Compare only the ratios within one run.
import assert from 'node:assert/strict'
import { parseArgs } from 'node:util'
import { fail } from '../scripts/lib/shell.js'
import { startBrowser } from '../tests/support/browser.js'
import { send, startServer } from '../tests/support/server.js'
import { PROTOCOLS } from './protocols.js'

const SDKS = { belay: 'belay-agents', strands: '@strands-agents/sdk' }

// The browser merges and splits what comes over a socket, and the transfer adds the same time to every subject.
// From memory, the pieces are exact and only the reader's own work is timed, which is the harsher test.
const DELIVERIES = {
  'socket-1kB': { pieceBytes: 1000 },
  'socket-whole': {},
  'memory-1kB': { pieceBytes: 1000, fromMemory: true },
  'memory-whole': { fromMemory: true },
}

const WORDS = ['The ', 'rope ', 'runs ', 'through ', 'a ', '"device", ', 'déjà ', 'vu.\n']
const DELTAS = Array.from({ length: 20_000 }, (_, n) => WORDS[n % WORDS.length])

const { subjects, protocols, deliveries, samples } = readOptions()
const strandsModules = protocols.map((protocol) => `${SDKS.strands}/${PROTOCOLS[protocol].subpath}`)
const browser = await startBrowser({ bundled: subjects.includes('strands') ? [SDKS.strands, ...strandsModules] : [] })

try {
  console.log(`Median of ${samples}, and its ratio to the floor\n`)
  printRow(['protocol', 'delivery', 'floor', ...subjects])
  for (const protocol of protocols) {
    for (const delivery of deliveries) {
      const [floor, ...others] = await measure(protocol, DELIVERIES[delivery])
      const cells = others.map((ms) => `${ms.toFixed(0)} ms (${(ms / floor).toFixed(1)}x)`)
      printRow([protocol, delivery, `${floor.toFixed(0)} ms`, ...cells])
    }
  }
} finally {
  await browser.close()
}

/** The median times of the floor and of each subject. They take turns, so that a change in load falls on all. */
async function measure(protocol, delivery) {
  const { wire } = PROTOCOLS[protocol]
  const body = Buffer.concat(wire.reply({ deltas: DELTAS }).map((event) => Buffer.from(event)))
  const { pieceBytes = body.length, fromMemory } = delivery
  const server = await startServer(send(wire, fromMemory ? [body] : cut(body, pieceBytes)))
  const readers = ['floor', ...subjects].map((name) => ({ name, times: [] }))
  try {
    for (let round = 0; round < samples; round++) {
      for (const { name, times } of readers) {
        times.push(await timeInFreshPage(name, { protocol, url: server.url, replayBytes: fromMemory && pieceBytes }))
      }
    }
  } finally {
    await server.close()
  }
  return readers.map(({ times }) => median(times))
}

async function timeInFreshPage(name, options) {
  const page = await browser.newPage()
  const inPage = async (options) => (await import('/benches/sample.js')).takeSample(options)
  const { ms, text, deltas } = await page.evaluate(inPage, { ...options, sdk: SDKS[name] })
  await page.close()
  assert.equal(deltas, DELTAS.length, `${name} gave ${deltas} deltas on ${options.protocol}`)
  assert.ok(text === DELTAS.join(''), `${name} gave the wrong text on ${options.protocol}`)
  return ms
}

function readOptions() {
  const text = { type: 'string' }
  const { values } = parseArgs({ options: { subjects: text, protocols: text, deliveries: text, samples: text } })
  const pick = (option, table) => {
    const known = Object.keys(table)
    const names = values[option]?.split(',').map((name) => name.trim()) ?? known
    const unknown = names.find((name) => !known.includes(name))
    return unknown === undefined ? names : fail(`--${option} takes ${known.join(', ')}, not "${unknown}".`)
  }
  const samples = Number(values.samples ?? 5)
  if (!Number.isInteger(samples) || samples < 1) fail(`--samples takes a count, not "${values.samples}".`)
  return {
    subjects: pick('subjects', SDKS),
    protocols: pick('protocols', PROTOCOLS),
    deliveries: pick('deliveries', DELIVERIES),
    samples,
  }
}

function cut(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size))
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2
}

function printRow(cells) {
  console.log(
    cells
      .map((cell) => cell.padEnd(18))
      .join('')
      .trimEnd(),
  )
}
