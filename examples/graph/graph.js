import { Agent, Graph, SessionManager, tool } from 'belay-agents'
import { IndexedDbStorage } from 'belay-agents/storage'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { modelFor } from './stand-in.js'

const book = tool({
  name: 'book',
  description: 'Books the hotel',
  inputSchema: { type: 'object', properties: { nights: { type: 'integer' } }, required: ['nights'] },
  callback: ({ nights }) => `Booked for ${nights} nights`,
})

const agent = (id, systemPrompt, more) => new Agent({ id, name: id, model: modelFor(id), systemPrompt, ...more })

export const graph = new Graph({
  nodes: [
    agent('planner', 'Say what has to be found out for this trip.'),
    agent('travel', 'Say how to get there.'),
    agent('hotel', 'Choose a hotel.'),
    agent('booker', 'Book the hotel, and sum up.', { tools: [book], interventions: [new HumanInTheLoop()] }),
  ],
  edges: [
    ['planner', 'travel'],
    ['planner', 'hotel'],
    ['travel', 'booker'],
    ['hotel', 'booker'],
  ],
  sessionManager: new SessionManager({ storage: new IndexedDbStorage({ name: 'trips' }), durable: true }),
})
