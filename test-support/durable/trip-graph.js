// A graph of the trip's agents: a date, then the two ways at once, one of them in a nested graph.
import * as belay from 'belay-agents'
import { Graph, Node } from 'belay-agents/multiagent'
import { tripAgent } from './trip.js'

/** `note` and `work` are the trip's, and are given the node's id first. Other options go to the SessionManager. */
export function tripGraph({ note = () => {}, work = () => {}, ...session }) {
  const way = (id) => tripAgent({ id, note: (what) => note(`${id} ${what}`), work: (name) => work(id, name) })
  class When extends Node {
    // biome-ignore lint/correctness/useYield: it has no events.
    async *handle(_input, state) {
      note('when ran')
      state.app.set('month', 'May')
      return { content: [{ text: 'In May' }] }
    }
  }
  return new Graph({
    nodes: [new When('when', {}), way('there'), new Graph({ id: 'home', nodes: [way('back')], edges: [] })],
    edges: [
      ['when', 'there'],
      ['when', 'home'],
    ],
    sessionManager: new belay.SessionManager({ durable: true, ...session }),
  })
}
