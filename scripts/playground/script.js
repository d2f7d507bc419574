// What the stand-in says. It is a few patterns, not a model.

const ARITHMETIC = /[-(\d.][-+*/^×÷−()\d.,\s]*[\d)]/g
const OPERATION = /[\d)]\s*[-+*/^×÷−]/

const ABOUT_BELAYING = `To belay is to hold the rope for a climber, so that a slip costs a moment and not the climb.

This library does that for an agent in a web page. When a connection fails, it throws away the half answer, \
waits briefly and asks the model again. Tools that have already run are not run twice, and the conversation \
stays whole.

Turn on “Drop the next connection” and ask again to watch it happen.`

const FALLBACK = `I am a script, not a model, so I know only three things: the time, arithmetic such as 12 * (3 + 4), \
and what belaying is. For anything else, choose a real model with the button at the top.`

/** The reply to the content blocks of the user's last message: `text`, and perhaps tool `calls`. */
export function scriptedReply(content) {
  const results = content.flatMap((block) => block.toolResult ?? [])
  if (results.length > 0) return { text: results.map(wordResult).join('\n') }

  const prompt = content.findLast((block) => block.text).text
  const calls = toolCallsFor(prompt)
  if (calls.length > 0) return { text: 'I should not guess at that, so I will ask the tools in your page.', calls }
  return { text: /belay/i.test(prompt) ? ABOUT_BELAYING : FALLBACK }
}

function toolCallsFor(prompt) {
  const expressions = (prompt.slice(0, 2000).match(ARITHMETIC) ?? []).filter((text) => OPERATION.test(text))
  return [
    ...(/\b(time|date|clock)\b/i.test(prompt) ? [{ name: 'get_time', input: {} }] : []),
    ...expressions.map((expression) => ({ name: 'calculate', input: { expression } })),
  ]
}

function wordResult({ content: [{ text }], status }) {
  return status === 'error' ? `That did not work. ${text}` : `The tool says: ${text}`
}
