// Runs one piece of user code on Belay and on Strands, which is the oracle.

import assert from 'node:assert/strict'
import * as strands from '@strands-agents/sdk'
import * as belay from 'belay-agents'
import { scriptedModel } from './script.js'

export { belay, strands }

const ignore = () => {}

/** Belay's warnings since the list was last emptied. */
export const warnings = []
belay.configureLogging({ debug: ignore, info: ignore, warn: (line) => warnings.push(line), error: ignore })
strands.configureLogging({ debug: ignore, info: ignore, warn: ignore, error: ignore })

const UUID = /[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}/g

/** A value's JSON form, with random ids masked. */
export const plain = (value) => JSON.parse(JSON.stringify(value ?? null).replace(UUID, 'uuid'))

/** Asserts that `run(sdk)` gives the same JSON on both, and returns it. */
export async function agree(run, message) {
  const expected = plain(await run(strands))
  const actual = plain(await run(belay))
  assert.deepEqual(
    actual,
    expected,
    message && `${message}\nBelay:   ${JSON.stringify(actual)}\nStrands: ${JSON.stringify(expected)}`,
  )
  return actual
}

/** An agent whose model plays `replies`, and then says "done". `agent.model.requests` holds what it was sent. */
export function agentOf(sdk, replies = [], config = {}) {
  const requests = []
  const model = scriptedModel(sdk, replies, { requested: (messages) => requests.push(plain(messages)) })
  return new sdk.Agent({ model: Object.assign(model, { requests }), printer: false, ...config })
}

export const toolOf = (sdk, name, callback = () => 'ok') => sdk.tool({ name, description: 'A tool.', callback })

/** A history in brief, such as `['user: hi', 'assistant: clock()', 'user: noon']`. */
export function transcript(messages) {
  const brief = (block) => block.text ?? (block.name ? `${block.name}()` : block.content.map(brief).join())
  return messages.map(({ role, content }) => `${role}: ${content.map(brief).join()}`)
}

/** Gives `pick(items)`, which chooses the same way on every run. */
export function seeded(seed) {
  let state = seed
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return items[Math.floor((state / 2 ** 32) * items.length)]
  }
}
