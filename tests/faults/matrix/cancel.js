// Stopping a run, wherever it is. A loop can `break` only at an event, so it does at the last one before the moment.

import { TRANSIENT } from '../../../test-support/faults/faults.js'
import { reset } from '../../../test-support/server.js'

export const WAYS = ['cancel()', 'signal', 'break']

const MOMENTS = [
  {
    name: 'before the headers',
    at: 'cue 1',
    breakAt: 'attempt 1',
    server: (stage) => ({ strike: () => () => stage.cue() }),
  },
  { name: 'in mid-stream', at: 'text 1', server: () => ({ strike: () => TRANSIENT['a stall in mid-body'] }) },
  { name: 'in a wait', at: 'retry 1', server: () => ({ strike: () => TRANSIENT['HTTP 429 with a delay'] }) },
  {
    name: 'during a probe',
    at: 'cue 1',
    breakAt: 'attempt 2',
    server: (stage) => ({ strike: reset, probe: () => stage.cue() }),
    appliesTo: ({ engine, isWrapped }) => engine.isPage && !isWrapped,
  },
]

export const CANCELS = MOMENTS.flatMap(({ name, at, breakAt = at, server, appliesTo }) =>
  WAYS.map((by) => ({
    name: `a stop by ${by} ${name}`,
    appliesTo,
    async play(stage) {
      await stage.serve(server(stage))
      await stage.assertStopped(by, await stage.run({ cancel: { by, at: by === 'break' ? breakAt : at } }))
    },
  })),
)
