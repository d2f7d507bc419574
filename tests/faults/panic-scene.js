// Runs in every state that a run can be in, and a real panic among them. Works in Node and in a page.
import { AfterModelCallEvent, Agent, ModelStreamUpdateEvent, tool } from 'belay-agents'
import { lookUp } from '../../test-support/faults/script.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

/** Bytes that claim to be more than wasm can address. Copying them is a capacity overflow in Rust's `Vec`. */
class Overflowing extends Uint8Array {
  get length() {
    return 2 ** 31
  }
}

export function newPanickingModel() {
  const body = () => new ReadableStream({ start: (body) => body.enqueue(new Overflowing(1)) })
  return PROTOCOLS.chat.belay({ fetch: async () => new Response(body()) })
}

/**
 * `url` is that of a Bedrock fault server which stalls on the prompt `stall` and throttles on `wait`.
 * Gives each run's error, whether each tool's signal aborted, and what each agent answers afterwards.
 */
export async function panicAmongRuns({ url, isNested }) {
  const agents = []
  const signals = []
  /** Its tool does `work` in the first invocation. */
  async function newAgent({ protocol = PROTOCOLS.bedrock, work } = {}) {
    const { callback, ...spec } = lookUp([])
    const workOnce = (input, { cancelSignal }) =>
      input.topic === 'work' ? signals.push(cancelSignal) && work(cancelSignal) : callback(input)
    const agent = new Agent({ model: await protocol.belay({ url }), tools: [tool({ ...spec, callback: workOnce })] })
    agents.push(agent)
    return agent
  }

  const runs = {}
  const failureOf = (run) => run.then(String, ({ message }) => message)
  function begin(name, agent, prompt, eventType) {
    runs[name] = failureOf(agent.invoke(prompt))
    return new Promise((resolve) => agent.addHook(eventType, () => void resolve()))
  }
  /** Resolves once `work`, in a tool, calls the function that it is given. */
  async function beginTool(name, work) {
    let started
    const ready = new Promise((resolve) => {
      started = resolve
    })
    runs[name] = failureOf((await newAgent({ work: (signal) => work(started, signal) })).invoke('work'))
    await ready
  }

  await begin('streaming', await newAgent(), 'stall', ModelStreamUpdateEvent)
  await begin('wrapped', await newAgent({ protocol: PROTOCOLS.vercel }), 'stall', ModelStreamUpdateEvent)
  await begin('waiting', await newAgent(), 'wait', AfterModelCallEvent)
  // It ends after the panic, when there is no run to hand its result to.
  await beginTool('in a tool', (started, signal) => {
    started()
    return new Promise((resolve) => signal.addEventListener('abort', () => resolve('Too late.')))
  })
  await beginTool('outer', async (started) => {
    started(await begin('inner', await newAgent(), 'stall', ModelStreamUpdateEvent))
    return runs.inner
  })
  const unpulled = (await newAgent()).stream('stall')
  while ((await unpulled.next()).value.type !== 'modelStreamUpdateEvent');

  const panic = async () => new Agent({ model: await newPanickingModel() }).invoke('Hi')
  if (isNested) await beginTool('panicking', (started) => panic().finally(started))
  else runs.panicking = failureOf(panic())

  await runs.panicking
  runs.unpulled = failureOf(drain(unpulled))
  const errors = {}
  for (const [name, run] of Object.entries(runs)) errors[name] = await run
  const answers = await Promise.all(agents.map((agent) => agent.invoke('knots').then(String)))
  return { errors, aborted: signals.map((signal) => signal.aborted), answers }
}

async function drain(events) {
  for await (const _ of events);
}
