// The mode in which the model is told how full its context is, and has tools to make room.

import * as is from '../base/options.js'
import type { JSONSchema } from '../content/json.js'
import { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import { BeforeModelCallEvent } from '../contract/events.js'
import type { Tool, ToolContext } from '../contract/tool.js'
import { removeAll } from '../conversation/history.js'
import { injectText } from '../memory/injection.js'
import { FunctionTool } from '../tools/function-tool.js'
import { readInput } from '../tools/own-input.js'
import { hasTools, pairAt, removable, replaceAll } from './messages.js'
import { summarizing } from './methods.js'

interface Choice {
  keepRecent?: number
  summaryRatio?: number
  messageType?: 'tools' | 'messages' | 'all'
}

interface Pinning {
  select: 'last_turn' | number | number[]
  filter?: 'user' | 'assistant' | 'tools'
  action?: 'pin' | 'unpin'
}

export function reportUsage(agent: LocalAgent): void {
  let status: string | undefined
  agent.addHook(BeforeModelCallEvent, ({ model, projectedInputTokens: tokens = 0 }) => {
    const percent = Math.round(100 * model.estimateUtilization(tokens))
    status = `<context-status>About ${tokens} tokens are in use: ${percent}% of the window.</context-status>`
  })
  injectText(agent, 'everyTurn', async () => status)
}

export function agenticTools(): Tool[] {
  const types = ['tools', 'messages', 'all']
  const choice = {
    keepRecent: {
      type: 'integer',
      minimum: 2,
      description: 'How many of the latest messages stay. The default is 10.',
    },
    messageType: { type: 'string', enum: types, description: 'Calls and results, the rest, or all, as by default.' },
  } satisfies Record<string, JSONSchema>
  const rules = { keepRecent: is.count, messageType: is.oneOf(...types) }
  const filters = ['user', 'assistant', 'tools']
  const select: JSONSchema = {
    description: '"last_turn", how many of the latest messages, or a list of indices from 0.',
    anyOf: [
      { type: 'string', enum: ['last_turn'] },
      { type: 'integer' },
      { type: 'array', items: { type: 'integer' } },
    ],
  }
  return [
    ownTool(
      'summarize_context',
      'Replaces the oldest messages with a summary, to make room.',
      { ...choice, summaryRatio: { type: 'number', description: 'The share to replace. The default is 0.3.' } },
      { ...rules, summaryRatio: is.positive },
      summarizeOldest,
    ),
    ownTool(
      'truncate_context',
      'Removes older messages that are not pinned, to make room.',
      choice,
      rules,
      removeOlder,
    ),
    ownTool(
      'pin_context',
      'Keeps messages from being summarized or removed, or lets them be again.',
      { select, filter: { type: 'string', enum: filters }, action: { type: 'string', enum: ['pin', 'unpin'] } },
      {
        select: is.required(is.either(is.oneOf('last_turn'), is.positiveInteger, is.listOf(is.count))),
        filter: is.oneOf(...filters),
        action: is.oneOf('pin', 'unpin'),
      },
      pin,
    ),
  ]
}

function ownTool<T>(
  name: string,
  description: string,
  properties: Record<string, JSONSchema>,
  rules: Record<string, is.Rule>,
  run: (input: T, context: ToolContext) => string | Promise<string>,
): Tool {
  const required = properties.select && { required: ['select'] }
  const inputSchema: JSONSchema = { type: 'object', properties, ...required, additionalProperties: false }
  const callback = (input: unknown, context: ToolContext) => run(readInput<T>(name, input, rules), context)
  return new FunctionTool({ name, description, inputSchema, callback })
}

/** What can go of the first `count` messages. */
function choose(messages: Message[], count: number, { keepRecent = 10, messageType = 'all' }: Choice): number[] {
  const end = messages.length - Math.max(2, keepRecent)
  const isChosen = (message: Message, index: number) =>
    index < count &&
    pairAt(messages, index).every((at) => at < end) &&
    (messageType === 'all' || hasTools(message) === (messageType === 'tools'))
  return removable(
    messages,
    messages.flatMap((message, index) => (isChosen(message, index) ? index : [])),
  )
}

async function summarizeOldest(choice: Choice, { agent, cancelSignal }: ToolContext): Promise<string> {
  const { messages } = agent
  const indices = choose(messages, messages.length * Math.min(0.8, choice.summaryRatio ?? 0.3), choice)
  if (indices.length === 0) return 'There is nothing old enough to summarize.'
  const going = indices.map((index) => messages[index] as Message)
  const summary = await summarizing({}).forMessages(going, agent)
  // Another call of the same reply may have changed the history meanwhile.
  const isIntact = indices.every((index, at) => messages[index] === going[at])
  if (!summary || !isIntact || cancelSignal.aborted) throw new Error('Nothing was summarized.')
  replaceAll(messages, indices, summary)
  return `Messages summarized: ${indices.length}.`
}

function removeOlder(choice: Choice, { agent: { messages } }: ToolContext): string {
  const indices = choose(messages, messages.length, choice)
  removeAll(messages, indices)
  return `Messages removed: ${indices.length}.`
}

function pin({ select, filter, action = 'pin' }: Pinning, { agent: { messages } }: ToolContext): string {
  const kinds = messages.map((message) => (hasTools(message) ? 'tools' : message.role))
  const start = typeof select === 'number' ? messages.length - select : kinds.lastIndexOf('user')
  const isSelected = (index: number) => (Array.isArray(select) ? select.includes(index) : index >= start)
  const chosen = [...messages.keys()].filter((index) => isSelected(index) && (!filter || kinds[index] === filter))

  for (const index of chosen) {
    const message = messages[index] as Message
    const { pinned: _, ...custom } = message.metadata?.custom ?? {}
    const metadata = { ...message.metadata, custom: action === 'pin' ? { ...custom, pinned: true } : custom }
    messages[index] = new Message({ ...message, metadata })
  }
  return `Messages ${action}ned: ${chosen.length}.`
}
