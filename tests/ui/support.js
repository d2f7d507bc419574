import { Agent, ConstantBackoff, DefaultModelRetryStrategy, SessionManager, tool } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import * as chat from '../../test-support/providers/chat-wire.js'

export const waiting = (delayMs) => new DefaultModelRetryStrategy({ backoff: new ConstantBackoff({ delayMs }) })

/** A store over an agent whose model gives these replies. Other options go to the agent. */
export function scripted(replies, { faults, ...config } = {}) {
  const model = new ScriptedModel({ replies, faults })
  const agent = new Agent({ model, ...config })
  return { model, agent, store: getAgentStore(agent) }
}

/** A store over an agent whose requests get these responses in turn. */
export function fed(responses, config) {
  const fetch = async () => responses.shift()
  const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch }
  const model = new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig })
  return getAgentStore(new Agent({ model, ...config }))
}

/** A response that the test writes piece by piece. */
export function openResponse() {
  let controller
  const body = new ReadableStream({ start: (given) => (controller = given) })
  const write = (...events) => controller.enqueue(new TextEncoder().encode(events.join('')))
  return {
    response: new Response(body, { headers: { 'content-type': chat.contentType } }),
    write,
    say: (content) => write(chat.chunk({ content })),
    finish: (reason = 'stop') => write(chat.chunk({}, reason), chat.done),
    drop: () => controller.error(new TypeError('network error')),
  }
}

/** A tool that counts its runs, and with `held` does not finish before `release()`. */
export function countingTool(name, { held = false } = {}) {
  const handle = { runs: 0 }
  const released = held && new Promise((resolve) => (handle.release = resolve))
  handle.tool = tool({
    name,
    description: name,
    callback: async () => {
      handle.runs++
      await released
      return `${name} ran`
    },
  })
  return handle
}

/** The first state that a subscriber would see in which the condition holds. */
export function until(store, holds) {
  return new Promise((resolve) => {
    const check = () => {
      if (!holds(store.getSnapshot())) return
      unsubscribe()
      resolve(store.getSnapshot())
    }
    const unsubscribe = store.subscribe(check)
    check()
  })
}

export const untilReply = (store, text) => until(store, ({ reply }) => reply && line(reply).endsWith(text))

export const untilStatus = (store, type) => until(store, ({ status }) => status.type === type)

/** A message in one line, such as `assistant (stopped): Hello | [search running]`. */
export function line({ role, status, parts }) {
  const words = parts.map((part) => {
    if (part.type === 'tool') return `[${part.name} ${part.status}]`
    if (part.type === 'block') return `<${part.block.type}>`
    return part.type === 'reasoning' ? `(${part.text})` : part.text
  })
  return `${role}${status === 'complete' ? '' : ` (${status})`}: ${words.join(' | ')}`
}

/** What a page would show now. */
export function screen(store) {
  const { messages, reply } = store.getSnapshot()
  return (reply ? [...messages, reply] : messages).map(line)
}

/** A session over this storage, as each tab or reload makes anew. */
export const sessionIn = (storage, durable = true) => ({ sessionManager: new SessionManager({ storage, durable }) })

/** The first state after loading. */
export const loaded = (store) => until(store, ({ status }) => status.type !== 'loading')

/** What a reload has to keep, as plain data. */
export function kept(store) {
  const { messages, reply, approvals, queued, usage } = store.getSnapshot()
  return JSON.parse(JSON.stringify({ messages, reply, approvals, queued, usage }))
}

/** What a model was sent, a word for each message. */
export function heard({ messages }) {
  const word = (block) => block.text ?? (block.name ? `${block.name}()` : `<${block.type}>`)
  return messages.map(({ content }) => content.map(word).join(' '))
}

/** Replies that answer "a" with "A". */
export const shout = ({ messages }) => messages.at(-1).content.at(-1).text?.toUpperCase() ?? 'Done'

export function idOf(store, text) {
  return store.getSnapshot().messages.find((message) => line(message).endsWith(`: ${text}`)).id
}
