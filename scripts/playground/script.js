// What the stand-in says. It is a few patterns, not a model.

const ARITHMETIC = /[-(\d.][-+*/^×÷−()\d.,\s]*[\d)]/g
const OPERATION = /[\d)]\s*[-+*/^×÷−]/
const NOTE = /\b(?:note|remember)\b(?: that| to)?[:,]?\s*(.+)/is
const LONGEST_PROMPT = 2000

const ABOUT_BELAYING = `To **belay** is to hold the rope for a climber, so that a slip costs a moment and not the climb. \
This library does that for an agent in a web page:

- **A connection fails.** The half answer is taken back, and the model is asked again.
- **The page reloads.** The run carries on, and no finished tool runs twice.
- **The set-up is broken.** An error says what is wrong, within seconds.

Retrying takes no extra code:

\`\`\`js
const agent = new Agent({ model, tools })
await agent.invoke('What is belaying?')
\`\`\``

const FALLBACK = `I am a script, not a model, so I know only these:

- What time is it?
- What is \`12 * (3 + 4)\`?
- Save a note: buy a new rope
- What is belaying?

For anything else, choose a real model with the button at the top.`

/** The reply to the content blocks of the user's last message: `text`, and perhaps tool `calls`. */
export function scriptedReply(content) {
  // Results come first in a message. Text after them is a new question, asked after a run was cut off.
  const prompt = content.at(-1).text?.slice(0, LONGEST_PROMPT)
  if (prompt === undefined) return { text: content.map(({ toolResult }) => wordResult(toolResult)).join('\n\n') }

  const [, note] = NOTE.exec(prompt) ?? []
  if (note) return { text: 'I can save that, if you allow it.', calls: [{ name: 'save_note', input: { text: note } }] }
  const calls = lookUpsFor(prompt)
  if (calls.length > 0) return { text: 'I should not guess at that, so I will ask the tools in your page.', calls }
  return { text: /belay/i.test(prompt) ? ABOUT_BELAYING : FALLBACK }
}

function lookUpsFor(prompt) {
  const expressions = (prompt.match(ARITHMETIC) ?? []).filter((text) => OPERATION.test(text))
  return [
    ...(/\b(time|date|clock)\b/i.test(prompt) ? [{ name: 'get_time', input: {} }] : []),
    ...expressions.map((expression) => ({ name: 'calculate', input: { expression } })),
  ]
}

function wordResult({ content: [{ text }], status }) {
  if (text.startsWith('CONFIRMATION_FAILED')) return 'You said no, so I have not saved it.'
  const escaped = text.replace(/[\\`*_[\]<~&]/g, '\\$&')
  return status === 'error' ? `That did not work. ${escaped}` : `The tool says: **${escaped}**`
}
