// Prints results as the tables of docs/performance.md. `results[workload][protocol][subject]` is a summary.
import { SUBJECTS } from './apps.js'
import { WORKLOADS } from './workloads.js'

const labelOf = (subject) => SUBJECTS[subject].label
const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 1 : 0)} ×`
const withUnit = (unit) => (value) => (Number.isFinite(value) ? `${value.toFixed(0)} ${unit}` : '–')
const [ms, megabytes, kilobytes] = ['ms', 'MB', 'kB'].map(withUnit)

export function printSizes(sizes) {
  const row = (label, app, coding) => [
    label,
    ...Object.values(sizes).map((size) => kilobytes(size[app][coding] / 1000)),
  ]
  printTable(
    ['Download', ...Object.keys(sizes).map(labelOf)],
    [
      row('Five protocols, brotli', 'all', 'brotli'),
      row('Bedrock only, brotli', 'bedrock', 'brotli'),
      row('Five protocols, gzip', 'all', 'gzip'),
      row('Bedrock only, gzip', 'bedrock', 'gzip'),
    ],
  )
}

export function printTimes(results, subjects) {
  const floorMs = (cells) => ms(geometricMean(cells.map(({ floor }) => floor.ms)))
  printTable(
    ['Time against the floor', 'Floor', ...subjects.map(labelOf)],
    rows(results, (cells) => [floorMs(cells), ...subjects.map((name) => ratio(cells, name))]),
  )
  for (const [workload, byProtocol] of Object.entries(results)) {
    for (const [protocol, cell] of Object.entries(byProtocol)) {
      for (const subject of subjects.filter((subject) => cell[subject].failure)) {
        const what = `${labelOf(subject)} on ${protocol} is left out of "${WORKLOADS[workload].label}"`
        console.log(`${what}: ${cell[subject].failure}.\n`)
      }
    }
  }
}

export function printByProtocol(results, protocols) {
  printTable(
    ['Belay against the floor', ...protocols],
    rows(results, (cells) => cells.map((cell) => `${ratio([cell], 'belay')} (${ms(cell.belay.ms)})`)),
  )
}

/** Each is the worst of the protocols. */
export function printCosts(results, subjects) {
  const all = ['floor', ...subjects]
  const worst = (cells, subject, key) => Math.max(...cells.map((cell) => cell[subject][key]).filter(Number.isFinite))
  const dropped = Object.fromEntries(Object.entries(results).filter(([name]) => WORKLOADS[name].measuresKept))
  printTable(
    ['Longest main-thread task', ...all.map(labelOf)],
    rows(results, (cells) => all.map((subject) => ms(worst(cells, subject, 'longestTaskMs')))),
  )
  printTable(
    ['Peak growth of memory', ...all.map(labelOf)],
    rows(results, (cells) => all.map((subject) => megabytes(worst(cells, subject, 'memoryMB')))),
  )
  printTable(
    ['Memory kept once the chat is dropped', ...all.map(labelOf)],
    rows(dropped, (cells) => all.map((subject) => megabytes(worst(cells, subject, 'keptMB')))),
  )
}

/** Each is the worst of the protocols. */
export function printGrowth(results, tenfold) {
  const growth = (name, key) => {
    const ratios = Object.entries(tenfold[name]).map(
      ([protocol, { belay }]) => belay[key] / results[name][protocol].belay[key],
    )
    return ratios.every(Number.isFinite) ? times(Math.max(...ratios)) : '–'
  }
  printTable(
    ['Belay at ten times the size', 'Time', 'Memory'],
    Object.keys(tenfold).map((name) => [WORKLOADS[name].label, growth(name, 'ms'), growth(name, 'memoryMB')]),
  )
}

function ratio(cells, subject) {
  const done = cells.filter((cell) => !cell[subject].failure)
  if (done.length === 0) return '–'
  const mean = times(geometricMean(done.map((cell) => cell[subject].ms / cell.floor.ms)))
  return done.some((cell) => cell[subject].isCutOff) ? `over ${mean}` : mean
}

function geometricMean(numbers) {
  return Math.exp(numbers.reduce((sum, number) => sum + Math.log(number), 0) / numbers.length)
}

function rows(results, cellsOf) {
  const row = ([name, byProtocol]) => [WORKLOADS[name].label, ...cellsOf(Object.values(byProtocol))]
  return Object.entries(results).map(row)
}

function printTable(head, body) {
  const lines = [head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`)
  if (body.length > 0) console.log(`${lines.join('\n')}\n`)
}
