import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import {
  blockStart,
  blockStop,
  boom,
  calls,
  delta,
  reply,
  says,
  text,
  toolUse,
} from '../../test-support/agents/script.js'
import { agree } from '../../test-support/strands/compare.js'

const thinks = (...pieces) => [
  blockStart,
  ...pieces.map((text) => delta({ type: 'reasoningContentDelta', text })),
  blockStop,
]

/** What an invocation writes. The test runner's own output is binary, and is let through. */
async function printed(agent) {
  const { write } = process.stdout
  let output = ''
  process.stdout.write = (chunk, ...rest) => {
    if (typeof chunk !== 'string') return write.call(process.stdout, chunk, ...rest)
    output += chunk
    return true
  }
  await agent.invoke('hi').finally(() => Object.assign(process.stdout, { write }))
  return output
}

test('text, reasoning and tools are printed as Strands prints them', async () => {
  const output = await agree((sdk) => {
    const uses = ['good', 'bad', 'denied'].map((name) => toolUse(name, name))
    const replies = [
      reply('toolUse', thinks('a', 'b\nc', '\n', 'd\n\ne'), text('Hel', 'lo'), ...uses),
      reply('endTurn', thinks('f\n'), text('Bye')),
    ]
    const tools = [toolOf(sdk, 'good'), toolOf(sdk, 'bad', () => Promise.reject(boom())), toolOf(sdk, 'denied')]
    const agent = agentOf(sdk, replies, { tools, printer: true, toolExecutor: 'sequential' })
    agent.addHook(sdk.BeforeToolCallEvent, (event) => {
      event.cancel = event.toolUse.name === 'denied'
    })
    return printed(agent)
  })
  assert.match(output, /Hello.*Tool #3: denied \(denied\).*Bye\n$/s)
})

test('a cancelled batch of tools is printed as Strands prints it', async () => {
  const output = await agree((sdk) => {
    const agent = agentOf(sdk, [calls('a')], { tools: [toolOf(sdk, 'a')], printer: true })
    agent.addHook(sdk.BeforeToolsEvent, (event) => {
      event.cancel = true
    })
    return printed(agent)
  })
  assert.match(output, /All tools denied/)
})

test('a repeated model call is set apart from the attempt that it replaces', async () => {
  const agent = agentOf(belay, [says('first'), says('second')], { printer: true })
  agent.addHook(belay.AfterModelCallEvent, (event) => {
    event.retry = event.attemptCount === 1
  })
  assert.equal(await printed(agent), 'first\n↻ Attempt 1 dropped, trying again\nsecond\n')
})

test('nothing is printed unless asked for', async () => {
  assert.equal(await printed(agentOf(belay, [], { printer: undefined })), '')
})
