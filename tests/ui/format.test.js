// The samples are what users' browsers hold. Never regenerate them: a new format gets a sample of its own.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { Agent, Graph } from 'belay-agents'
import { ScriptedModel } from 'belay-agents/testing'
import { getAgentStore } from 'belay-agents/ui'
import { contentsOf, storageWith } from '../../test-support/storage.js'
import { countingTool, heard, loaded, screen, scripted, sessionIn, shout } from './support.js'

const storageOf = (sample) => storageWith(JSON.parse(readFileSync(new URL(sample, import.meta.url), 'utf8')))

test('format 1 still opens, with its media, marks, queue and paused branch', async () => {
  const pay = countingTool('pay')
  const { agent, model, store } = scripted(shout, {
    tools: [pay.tool],
    ...sessionIn(await storageOf('transcript-1.json')),
  })
  const { messages, queued, usage } = await loaded(store)
  assert.deepEqual(screen(store), [
    'user: Look | <imageBlock>',
    'assistant: A dot',
    'user: Pay',
    'assistant: [pay denied]',
    'assistant: Not paid',
    'user: Count',
    'assistant (stopped): One two three four',
  ])
  assert.deepEqual([messages[1].id, messages[1].createdAt], ['72d613be-9ae6-4a99-bb46-45ef56d0ba60', 1798583424935])
  assert.equal(new TextDecoder().decode(messages[0].parts[1].block.source.bytes), 'not a real picture')
  assert.deepEqual([queued[0].parts[0].text, usage.totalTokens], ['Later', 48])

  await store.switchBranch(messages[5].siblings[0])
  await store.approve(store.getSnapshot().approvals[0].id)
  assert.deepEqual(heard(model.calls[0]), ['Pay again', 'pay()', '<toolResultBlock>'])
  assert.deepEqual([screen(store).at(-1), pay.runs, agent.modelState.get('region')], ['assistant: LATER', 1, 'north'])
})

test("format 1 still opens, with progress, a child's steps, an output and a graph's nodes", async () => {
  const storage = await storageOf('transcript-1-steps.json')
  const { messages, output } = await loaded(scripted([], sessionIn(storage)).store)
  const [count, helper] = [messages[1].parts[0], messages[2].parts[0]]
  assert.deepEqual([count.progress, count.output, output], [2, [1, 2], { total: 2 }])
  assert.equal(helper.steps.at(-1).parts[0].text, 'Two')

  const nodes = ['a', 'b'].map((id) => new Agent({ id, model: new ScriptedModel({ replies: [] }) }))
  const graph = new Graph({ id: 'pair', nodes, edges: [['a', 'b']], ...sessionIn(storage) })
  const said = (await loaded(getAgentStore(graph))).messages.map(
    ({ node, parts }) => `${node ?? 'You'}: ${parts[0].text}`,
  )
  assert.deepEqual(said, ['You: Go', 'a: From a', 'b: From b'])
})

test('a cut run from before there were transcripts opens whole, and opening writes nothing', async () => {
  const storage = await storageOf('../durable/format-1.json')
  const before = await contentsOf(storage)
  const { store } = scripted([], sessionIn(storage))
  const { status, approvals, reply } = await loaded(store)
  assert.deepEqual(screen(store).slice(0, 2), ['user: Plan my trip', 'user: By train, please'])
  assert.deepEqual(
    [status.type, approvals.length, reply.parts.find(({ name }) => name === 'search').status],
    ['paused', 1, 'success'],
  )
  assert.deepEqual(await contentsOf(storage), before)
})

test('a history with no marks is read by its wording', () => {
  const user = (text) => ({ role: 'user', content: [{ text }] })
  const messages = [
    user('This is a summary of the earlier part.'),
    user('Write a summary of this'),
    user('[tone] Be kind'),
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'pay', input: {} } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', status: 'error', content: [{ text: 'DENIED: no' }] } }] },
    { role: 'assistant', content: [{ text: 'Cancelled by user' }] },
    user('[urgent] Call me'),
  ]
  assert.deepEqual(screen(scripted([], { messages }).store), [
    'user: Write a summary of this',
    'assistant: [pay denied]',
    'assistant (stopped): ',
    'user: [urgent] Call me',
  ])
})
