// A clock that jumps from timer to timer, and a model that fails on cue.

import { setImmediate as idle } from 'node:timers/promises'
import { Agent, Model, ModelRetryEvent } from 'belay-agents'
import { says } from './agents/script.js'

/** Takes over timers, `Date.now` and `Math.random` for one test. Gives `run(promise)`, which lets time pass until it settles. */
export function fakeTime(t, random = 0.5) {
  let now = Date.UTC(2030, 0, 1)
  let ids = 0
  const timers = new Map()
  t.mock.method(Math, 'random', () => random)
  t.mock.method(Date, 'now', () => now)
  t.mock.method(globalThis, 'clearTimeout', (id) => timers.delete(id))
  t.mock.method(globalThis, 'setTimeout', (fire, ms) => {
    timers.set(++ids, { id: ids, fire, due: now + ms })
    return ids
  })
  return async (promise) => {
    let isSettled = false
    Promise.allSettled([promise]).then(() => {
      isSettled = true
    })
    for (await idle(); !isSettled; await idle()) {
      const [next] = [...timers.values()].sort((first, second) => first.due - second.due)
      if (!next) continue
      timers.delete(next.id)
      now = next.due
      next.fire()
    }
    return promise
  }
}

/** Plays one reply for each call, as in script.js, and then says its own name. A bare error is a reply too. */
export function modelOf(name, replies = [], sdk = { Model }) {
  const remaining = [...replies]
  return new (class extends sdk.Model {
    /** `{ at, messages, options }` for each call. */
    calls = []
    updateConfig() {}
    getConfig() {
      return { modelId: name, contextWindowLimit: 1000 }
    }
    async *stream(messages, options) {
      this.calls.push({ at: Date.now(), messages, options })
      for (const step of [remaining.shift() ?? says(name)].flat()) {
        if (step instanceof Error) throw step
        if (typeof step === 'function') await step(options)
        else yield structuredClone(step)
      }
    }
  })()
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

/** The time between each of these moments and the next. */
export const gaps = (moments) => moments.slice(1).map((moment, index) => moment - moments[index])

export const waitsOf = (model) => gaps(model.calls.map(({ at }) => at))

/** Invokes an agent on a model with these replies, under `run`. Gives what a user could see of the retries. */
export async function invokeOn(run, replies, config) {
  const model = modelOf('answer', replies)
  const agent = new Agent({ model, ...config })
  const events = []
  agent.addHook(ModelRetryEvent, (event) => void events.push(event))
  const [{ value: result, reason: error }] = await Promise.allSettled([run(agent.invoke('hi'))])
  return { result, error, events, waits: waitsOf(model), agent }
}
