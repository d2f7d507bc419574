import { tool } from 'belay-agents'
import { calculate } from './calculator.js'

const clock = tool({
  name: 'get_time',
  description: 'Get the current date and time.',
  inputSchema: {
    type: 'object',
    properties: {
      timeZone: { type: 'string', description: "An IANA zone such as Europe/Paris. Leave it out for the user's own." },
    },
  },
  idempotent: true,
  callback: ({ timeZone }) =>
    new Date().toLocaleString('en-GB', { dateStyle: 'full', timeStyle: 'long', timeZone: timeZone || undefined }),
})

const calculator = tool({
  name: 'calculate',
  description: 'Work out an arithmetic expression made of numbers, + - * /, whole powers with ^, and parentheses.',
  inputSchema: { type: 'object', properties: { expression: { type: 'string' } }, required: ['expression'] },
  idempotent: true,
  callback: ({ expression }) => `${expression} = ${calculate(String(expression))}`,
})

const notebook = tool({
  name: 'save_note',
  description: "Add a short note to the user's list of saved notes.",
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  callback: ({ text }, { agent }) => {
    const notes = [...savedNotes(agent), String(text)]
    agent.appState.set('notes', notes)
    return `Saved as note ${notes.length}.`
  },
})

export const savedNotes = (agent) => agent.appState.get('notes') ?? []

export const tools = [clock, calculator, notebook]

/** These change nothing, so they run without asking. */
export const harmlessTools = [clock.name, calculator.name]
