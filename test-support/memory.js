import * as belay from 'belay-agents'
import { says, scriptedModel } from './agents/script.js'

export const textsOf = (messages) => messages.flatMap(({ content }) => content.flatMap(({ text }) => text ?? []))
export const contents = (entries) => entries.map(({ content }) => content)
export const facts = (...texts) => says(JSON.stringify(texts.map((content) => ({ content }))))

/** A scripted model, with the `requests` that it was sent. */
export function modelOf(replies = [], sdk = belay) {
  const requests = []
  const requested = (messages, options) => requests.push({ messages, options })
  return Object.assign(scriptedModel(sdk, replies, { requested }), { requests })
}

/** A store of a user's own, which finds everything and never notices a duplicate. */
export function listStore(more = {}, kept = []) {
  const search = async () => kept.map((content) => ({ content }))
  return { name: 'list', writable: true, kept, search, add: async (content) => kept.push(content), ...more }
}

/** Extracts after each invocation, one entry for each of the user's messages. */
export const verbatim = (sdk = belay) => ({
  trigger: new sdk.InvocationTrigger(),
  extractor: {
    extract: async (messages) =>
      textsOf(messages.filter(({ role }) => role === 'user')).map((content) => ({ content })),
  },
})
