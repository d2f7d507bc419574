// What the three apps share. Each draws the same page, so that one set of tests drives them all:
//
// - a provider, of `agent` or else of the thread `threadId` of `threads`;
// - a counter for each name in `counters`, which mounts the tool `add` and its count as context;
// - the chat, and the list of threads.
import { z } from 'zod'

/** A test may put a promise in `held`, to keep the tool running. `calls` has what each card was last given, by its input. */
export const control = { held: undefined, calls: new Map() }

export const addOptions = (name, count) => ({
  name: 'add',
  description: `Adds to counter ${name}, which is at ${count}`,
  inputSchema: z.object({ by: z.number() }),
  needsApproval: ({ by }) => by >= 100,
})

export const partsOf = (messages, reply) =>
  (reply ? [...messages, reply] : messages).flatMap(({ id, parts }) =>
    parts.map((part, index) => ({ key: `${id}.${index}`, part })),
  )

export function cardText(name, count, call) {
  control.calls.set(call.input.by, call)
  return `${name} at ${count}: ${call.status} ${call.input.by}`
}

const NONE = { threads: [] }

/** For a page with no threads. */
export const noThreads = { subscribe: () => () => {}, getSnapshot: () => NONE, getInitialSnapshot: () => NONE }
