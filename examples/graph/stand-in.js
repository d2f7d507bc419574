// Scripts in place of a model, so that the example needs no key. They plan the same trip, whatever they are asked.
import { ScriptedModel } from 'belay-agents/testing'

const LINES = {
  planner: 'A weekend in Lisbon needs a way there and a bed. I will ask for both at once.',
  travel:
    'Take the Friday evening flight, which lands at nine. The metro runs from the airport to the centre in twenty minutes. The last flight home on Sunday leaves at eight.',
  hotel:
    'Stay in Alfama, near the river and the old tram. There is a small guest house below the castle with a roof terrace. It has a quiet room free for both nights, and breakfast is included.',
}

function booker({ messages }) {
  const result = messages.at(-1).content.find(({ type }) => type === 'toolResultBlock')
  if (!result) return { text: 'I will book the guest house.', toolCalls: [{ name: 'book', input: { nights: 2 } }] }
  return result.status === 'success' ? 'All set: fly on Friday, and sleep in Alfama.' : 'I have booked nothing.'
}

export function modelFor(id) {
  const replies = id === 'booker' ? booker : () => LINES[id]
  // One node loses its connection once, to show that only its own text is withdrawn.
  return new ScriptedModel({ replies, delayMs: 120, faults: id === 'travel' ? ['drop'] : [] })
}
