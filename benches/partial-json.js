// Whether the time to stream structured output grows in proportion to its size, for each shape of a large object.
//
//   node benches/partial-json.js
//
// Times depend on the machine and its load. Compare only the ratios within one run: 10 is linear.
import '../pkg/entries/index.js'
import { PartialJson } from '../pkg/output/partial-json.js'

const SIZES = [100_000, 1_000_000]
const PIECE = 4
const ROUNDS = 3

const times = (count, make) => Array.from({ length: Math.round(count) }, (_, n) => make(String(n).padStart(6, '0')))

const SHAPES = {
  'one string': (size) => ({ text: 'A "line".\n'.repeat(size / 13) }),
  'a list of rows': (size) => ({ rows: times(size / 50, (id) => ({ id, price: 12.5, tags: ['new', 'red'] })) }),
  'many keys': (size) => Object.fromEntries(times(size / 25, (id) => [`key${id}`, 'some words'])),
}

const rows = Object.entries(SHAPES).map(([name, make]) => {
  const texts = SIZES.map((size) => JSON.stringify(make(size)))
  const rounds = times(ROUNDS, () => texts.map(cpuMs))
  const [small, large] = SIZES.map((_, n) => Math.min(...rounds.map((round) => round[n])))
  return [name, { '100 kB': Math.round(small), '1 MB': Math.round(large), ratio: Number((large / small).toFixed(1)) }]
})
console.log(
  `CPU time in ms, best of ${ROUNDS}, in pieces of ${PIECE} characters that are read as streamOutput reads them`,
)
console.table(Object.fromEntries(rows))

function cpuMs(text) {
  const start = process.cpuUsage()
  const json = new PartialJson()
  for (let at = 0; at < text.length; at += PIECE) if (json.push(text.slice(at, at + PIECE))) json.value
  const { value } = json
  const { user, system } = process.cpuUsage(start)
  if (JSON.stringify(value) !== text) throw new Error('The value is wrong.')
  return (user + system) / 1000
}
