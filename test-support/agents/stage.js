// Plays a scenario on one SDK and records all that a user could see of it.

import assert from 'node:assert/strict'
import {
  describeCall,
  describeError,
  describeEvent,
  describeMessage,
  describeMetrics,
  describeResult,
  kindOf,
} from './describe.js'
import { scriptedModel } from './script.js'

/** The events that both SDKs stream and hook, in the order of their first appearance in a tool turn. */
export const EVENTS = [
  'beforeInvocation',
  'messageAdded',
  'beforeModelCall',
  'modelStreamUpdate',
  'contentBlock',
  'modelMessage',
  'afterModelCall',
  'beforeTools',
  'beforeToolCall',
  'toolStreamUpdate',
  'afterToolCall',
  'toolResult',
  'afterTools',
  'interrupt',
  'afterInvocation',
  'agentResult',
]

const LEAVE = Symbol('leave the stream')

/**
 * @typedef {object} Scenario Every field is optional.
 * @property {Array[]} replies What the model streams, call by call. After the last it says "done".
 * @property {Record<string, Function>} tools Callbacks `(stage, input, context)`, beside the tools `a` and `b`.
 * @property {Record<string, Function>} hooks `(event, stage, count)` by event kind; the count starts at 1.
 * @property {Record<string, Function>} consumer The same, for the body of the `for await`. It may return `LEAVE`.
 * @property {object} config More options for the agent.
 * @property {object} options Options for the invocation.
 * @property {(stage: Stage) => Promise<void>} drive Replaces the single `stage.run('hi', options)`.
 */

class Stage {
  record = { streamed: [], hooked: [], requests: [], toolRuns: [], notes: [], outcomes: [] }
  #gates = new Map()
  #consumer

  constructor(sdk, { replies = [], tools, hooks = {}, consumer = {}, config }) {
    this.sdk = sdk
    this.#consumer = Object.fromEntries(Object.entries(consumer).map(([kind, body]) => [kind, this.#counted(body)]))
    this.model = scriptedModel(sdk, replies, this)
    const callbacks = Object.entries({ a: () => 'from a', b: () => 'from b', ...tools })
    this.agent = new sdk.Agent({
      model: this.model,
      printer: false,
      ...config,
      tools: [...callbacks.map(([name, callback]) => this.tool(name, callback)), ...(config?.tools ?? [])],
    })
    for (const kind of EVENTS) this.hook(kind, (event) => this.record.hooked.push(describeEvent(event)), -1000)
    for (const [kind, callback] of Object.entries(hooks)) this.hook(kind, this.#counted(callback))
  }

  #counted(callback) {
    let count = 0
    return (event) => callback(event, this, ++count)
  }

  hook(kind, callback, order = 0) {
    return this.agent.addHook(this.sdk[`${kind[0].toUpperCase()}${kind.slice(1)}Event`], callback, { order })
  }

  tool(name, callback) {
    return this.sdk.tool({
      name,
      description: `The tool ${name}`,
      callback: (input, context) => {
        this.record.toolRuns.push(`${name}(${describeCall({ ...context.toolUse, input })})`)
        return callback(this, input, context)
      },
    })
  }

  requested(messages, options) {
    this.request = { messages, options }
    this.record.requests.push({
      messages: messages.map(describeMessage),
      systemPrompt: JSON.stringify(options.systemPrompt),
      tools: options.toolSpecs.map((spec) => spec.name).join(),
      toolChoice: JSON.stringify(options.toolChoice),
    })
  }

  /** Adds values of the scenario's choice to the record. */
  note(...values) {
    this.record.notes.push(...values)
  }

  /** A named promise that `open()` resolves, to order concurrent work without timers. */
  gate(name) {
    if (!this.#gates.has(name)) {
      let open
      const opened = new Promise((resolve) => {
        open = resolve
      })
      this.#gates.set(name, { open, opened })
    }
    return this.#gates.get(name)
  }

  get history() {
    return this.agent.messages.map(describeMessage)
  }

  /** Streams one invocation, and returns its result or its error. */
  async run(input, options) {
    const stream = this.agent.stream(input, options)
    const ending = (outcome, value) => {
      this.record.outcomes.push(outcome)
      return value
    }
    try {
      for (;;) {
        const { done, value } = await stream.next()
        if (done) return ending(describeResult(value), value)
        this.record.streamed.push(describeEvent(value))
        if ((await this.#consumer[kindOf(value)]?.(value)) === LEAVE) return ending('left', await stream.return())
      }
    } catch (error) {
      if (error instanceof assert.AssertionError) throw error
      return ending(describeError(error), error)
    }
  }
}

/** @param {Scenario | ((sdk: object) => Scenario)} scenario */
export async function play(sdk, scenario) {
  const setup = typeof scenario === 'function' ? scenario(sdk) : scenario
  const stage = new Stage(sdk, setup)
  await (setup.drive ? setup.drive(stage) : stage.run('hi', setup.options))
  assert.equal(stage.agent.isInvoking, false, 'the agent is free again')
  return { ...stage.record, history: stage.history, metrics: describeMetrics(stage.agent.metrics) }
}

// Pieces that many scenarios share.

/** The input that gives one response to each of a result's interrupts. */
export const answers = ({ interrupts }, response = 'yes') =>
  interrupts.map(({ id }) => ({ interruptResponse: { interruptId: id, response } }))

/** Drives a run to its end, giving these responses pause by pause. The last is repeated. */
export const answering =
  (...responses) =>
  async (stage) => {
    let result = await stage.run('hi')
    for (let pause = 0; result?.stopReason === 'interrupt'; pause++) {
      assert.ok(pause < 30, 'the run stops asking')
      result = await stage.run(answers(result, responses[pause] ?? responses.at(-1)))
    }
  }

/** An intervention handler with these methods. */
export function handlerOf(sdk, name, methods, onError = 'throw') {
  class Handler extends sdk.InterventionHandler {
    name = name
    onError = onError
  }
  Object.assign(Handler.prototype, methods)
  return new Handler()
}

/** A hook or consumer that acts only at its nth event. */
export const nth = (n, act) => (event, stage, count) => (count === n ? act(event, stage) : undefined)
export const first = (act) => nth(1, act)
export const sets = (fields) => (event) => void Object.assign(event, fields)
export const cancels = (_, stage) => stage.agent.cancel()
export const leaves = () => LEAVE
export const throws = (error) => () => {
  throw error
}
export async function* progress(_stage, _input, { toolUse }) {
  yield `${toolUse.toolUseId} started`
  yield `${toolUse.toolUseId} halfway`
  return 'finished'
}
/** Lets everything that is ready to run do so. */
export const settle = () => new Promise((resolve) => setImmediate(resolve))
export const quickRetry = (sdk, options, delayMs = 1) =>
  new sdk.DefaultModelRetryStrategy({ backoff: new sdk.ConstantBackoff({ delayMs }), ...options })
