// What the stand-in says. It is a few patterns, not a model.
import { expressionsIn } from './arithmetic.js'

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

const DECLINED = `I am a script, and cannot be sure what that asks, so I will not guess. \
Give me plain arithmetic in figures, such as \`12 * (3 + 4)\` or \`15% of 80\`.`

/** The reply to the content blocks of the user's last message: `text`, and perhaps tool `calls`. */
export function scriptedReply(content) {
  // Text can follow results, or other text: the person has steered, or asked anew after a run was cut off.
  const results = content.filter(({ toolResult }) => toolResult).map(({ toolResult }) => wordResult(toolResult))
  const replies = content.filter(({ text }) => text).map(({ text }) => replyTo(text))
  return {
    text: [...results, ...new Set(replies.map(({ text }) => text))].join('\n\n') || FALLBACK,
    calls: replies.flatMap(({ calls = [] }) => calls),
  }
}

function replyTo(prompt) {
  if (prompt.length > LONGEST_PROMPT) return { text: FALLBACK }
  const [, note] = NOTE.exec(prompt) ?? []
  if (note) return { text: 'I can save that, if you allow it.', calls: [{ name: 'save_note', input: { text: note } }] }

  const expressions = expressionsIn(prompt)
  const calls = expressions && [
    ...(/\b(time|date|clock)\b/i.test(prompt) ? [{ name: 'get_time', input: {} }] : []),
    ...expressions.map((expression) => ({ name: 'calculate', input: { expression } })),
  ]
  if (calls?.length) return { text: 'I should not guess at that, so I will ask the tools in your page.', calls }
  if (/belay/i.test(prompt)) return { text: ABOUT_BELAYING }
  return { text: expressions ? FALLBACK : DECLINED }
}

function wordResult({ content: [{ text }], status }) {
  if (text.startsWith('CONFIRMATION_FAILED')) return 'You said no, so I have not saved it.'
  const escaped = text.replace(/[\\`*_[\]<~&]/g, '\\$&')
  return status === 'error' ? `That did not work. ${escaped}` : `The tool says: **${escaped}**`
}
