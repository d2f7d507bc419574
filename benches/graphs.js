// What a node costs in a graph or a swarm of 250 and of 1,000. A ratio near 1 means that scheduling is linear.
//
//   node benches/graphs.js
//
// Times depend on the machine and its load. Compare only the ratios within one run.
import { SessionManager } from '../pkg/entries/index.js'
import { Graph, Node, Swarm } from '../pkg/entries/multiagent.js'
import { InMemoryStorage } from '../pkg/storage/index.js'

const SIZES = [250, 1000]
const ROUNDS = 3

class Step extends Node {
  // biome-ignore lint/correctness/useYield: it has no events.
  async *handle() {
    return { content: [{ text: 'done' }] }
  }
}

const steps = (count) => Array.from({ length: count }, (_, n) => new Step(`n${n}`, {}))

/** Two agents that pass a count back and forth. */
const passer = (id, other) => ({
  id,
  // biome-ignore lint/correctness/useYield: it has no events.
  async *stream(input) {
    const left = Number(input[0].text) - 1
    const structuredOutput = { message: `${left}`, ...(left > 0 && { agentId: other }) }
    return { stopReason: 'toolUse', lastMessage: { content: [] }, structuredOutput }
  },
})

const SHAPES = {
  'a chain'(count, options) {
    const nodes = steps(count)
    return new Graph({ nodes, edges: nodes.slice(1).map(({ id }, n) => [`n${n}`, id]), ...options })
  },
  'a fork and a join'(count, options) {
    const nodes = steps(count)
    const join = (id) => ({ source: id, target: 'n1', handler: () => true })
    return new Graph({ nodes, edges: nodes.slice(2).flatMap(({ id }) => [['n0', id], join(id)]), ...options })
  },
  'a swarm': (maxSteps, options) => new Swarm({ nodes: [passer('a', 'b'), passer('b', 'a')], maxSteps, ...options }),
}

const session = (durable) => ({ sessionManager: new SessionManager({ storage: new InMemoryStorage(), durable }) })
const SESSIONS = { 'no session': () => ({}), plain: () => session(false), durable: () => session(true) }

const rows = {}
for (const [shape, make] of Object.entries(SHAPES)) {
  for (const [kind, options] of Object.entries(SESSIONS)) {
    const best = SIZES.map(() => Number.POSITIVE_INFINITY)
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, count] of SIZES.entries()) {
        const start = process.cpuUsage()
        const { results } = await make(count, options()).invoke([{ text: `${count}` }])
        if (results.length !== count) throw new Error(`${results.length} of ${count} nodes ran`)
        const { user, system } = process.cpuUsage(start)
        best[index] = Math.min(best[index], (user + system) / count)
      }
    }
    const [small, large] = best
    const ratio = Number((large / small).toFixed(2))
    rows[`${shape}, ${kind}`] = { [SIZES[0]]: Math.round(small), [SIZES[1]]: Math.round(large), ratio }
  }
}
console.log(`Microseconds of CPU for each node, the least of ${ROUNDS} runs`)
console.table(rows)
