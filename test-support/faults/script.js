// What the fault server's model says: it calls one tool on the prompt, then quotes the result. Works in Node and in a page.

export const TOOL_NAME = 'look_up'

/** The start of the last delta of each reply, for faults that cut in there. */
export const LAST_WORDS = 'That is'

/** Characters of two, three and four bytes, for a chunk to end inside. */
const OPENING = ['Ça va ', '— 🧗 ']

export function callReply(prompt) {
  return {
    deltas: [...OPENING, `${LAST_WORDS} one to look up. `],
    calls: [{ name: TOOL_NAME, input: { topic: prompt } }],
  }
}

export function answerReply(toolResult) {
  return { deltas: [...OPENING, `${LAST_WORDS} ${toolResult}.`] }
}

/** The tool for an agent to have, as the options of `tool()`. It notes each input in `inputs`. */
export function lookUp(inputs) {
  return {
    name: TOOL_NAME,
    description: 'Looks a topic up.',
    inputSchema: { type: 'object', properties: { topic: { type: 'string' } }, required: ['topic'] },
    callback(input) {
      inputs.push(input)
      return factAbout(input.topic)
    },
  }
}

/** What a run on `prompt` comes to: its final `answer`, all the text `shown` on the way, and its `toolInputs`. */
export function expectedOf(prompt) {
  const answer = answerReply(factAbout(prompt)).deltas.join('')
  return { answer, shown: callReply(prompt).deltas.join('') + answer, toolInputs: [{ topic: prompt }] }
}

/** The next reply in a conversation, given as the turns of support/turns.js. */
export function replyTo(turns) {
  const prompt = turns.findLast(({ role, texts }) => role === 'user' && texts.length > 0).texts.at(-1)
  const { texts, results } = turns.at(-1)
  const [result] = results
  return result && texts.length === 0
    ? { prompt, turn: 'answer', reply: answerReply(result.text) }
    : { prompt, turn: 'call', reply: callReply(prompt) }
}

function factAbout(topic) {
  return `all about ${topic}`
}
