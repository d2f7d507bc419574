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
  callback: ({ timeZone }) =>
    new Date().toLocaleString('en-GB', { dateStyle: 'full', timeStyle: 'long', timeZone: timeZone || undefined }),
})

const calculator = tool({
  name: 'calculate',
  description: 'Work out an arithmetic expression made of numbers, + - * / ^ and parentheses.',
  inputSchema: { type: 'object', properties: { expression: { type: 'string' } }, required: ['expression'] },
  callback: ({ expression }) => `${expression} = ${calculate(String(expression))}`,
})

export const tools = [clock, calculator]
