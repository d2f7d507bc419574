import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { Checkpoint, CheckpointError, ContextManager, Offload } from 'belay-agents/experimental'
import { OpenAIModel } from 'belay-agents/models/openai'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { boom, calls, reply, says, scriptedModel, toolUse } from '../../test-support/agents/script.js'
import { copyOf, hang } from '../../test-support/storage.js'

const LONG = Array.from({ length: 2000 }, (_, n) => `line ${n + 1}`).join('\n')
const sessionIn = (storage) => new belay.SessionManager({ storage, durable: true })
const fetches = (input) => reply('toolUse', toolUse('retrieve_context', 'r', JSON.stringify(input)))
const lastResult = (agent) => agent.messages.at(-2).content[0].content[0].text

test('a plain value names the import that it needs, and Offload needs none', () => {
  const program = `import { Agent, Offload } from 'belay-agents'
    for (const config of [{ contextManager: 'auto' }, { checkpointing: true }, { backgroundTasks: true }])
      try { new Agent(config) } catch (error) { console.log(error.message.split(' needs ')[1]) }
    console.log(new Agent({ contextManager: { strategies: [Offload.drop('*')] } }).contextManager.name)`
  const said = String(execFileSync(process.execPath, ['--input-type=module', '-e', program]))
  const lines = ['experimental', 'experimental', 'background-tasks'].map((name) => `import 'belay-agents/${name}'`)
  assert.deepEqual(said.trim().split('\n'), [...lines, 'strands:context-manager'])
})

test('bad options are refused by name', () => {
  assert.throws(() => agentOf(belay, [], { contextManager: 'Auto' }), /auto/)
  assert.throws(() => new ContextManager({ strategies: ['nope'] }), /strategies/)
  assert.throws(() => Offload.drop(['search']), /tool::search/)
  assert.throws(() => Offload.drop('*').when({ treshold: 1 }), /treshold/)
  assert.throws(() => Checkpoint.fromJSON({ position: 'afterTools', schemaVersion: '2.0' }), CheckpointError)
})

test('contextManager: false keeps the whole history', async () => {
  const agent = agentOf(belay, [], { contextManager: false })
  for (let n = 0; n < 21; n++) await agent.invoke('hi')
  assert.equal(agent.messages.length, 42)
})

test('an original outlives a reload, can be searched, and goes with its session', async () => {
  const storage = new InMemoryStorage()
  const open = (replies) =>
    agentOf(belay, replies, {
      contextManager: 'auto',
      sessionManager: sessionIn(storage),
      tools: [toolOf(belay, 'a', () => LONG)],
    })
  await open([calls('a')]).invoke('hi')
  const agent = open([fetches({ reference: 'a1_0', pattern: 'LINE 1000', context_lines: 1 })])
  await agent.invoke('more')
  assert.match(transcript(agent.messages)[2], /^user: \[Truncated.*a1_0\]$/s)
  assert.equal(
    lastResult(agent),
    '[Lines 1-2000 of 2000, of which 1 match]\n\n  999| line 999\n> 1000| line 1000\n  1001| line 1001',
  )
  await agent.sessionManager.deleteSession()
  assert.deepEqual(await storage.list(''), [])
})

test('a match is found across the parts of a long line', async () => {
  const replies = [calls('a'), fetches({ reference: 'a1_0', pattern: 'needle', context_lines: 0 })]
  const tools = [toolOf(belay, 'a', () => `${'x'.repeat(1997)}needle`)]
  const agent = agentOf(belay, replies, { tools, contextManager: { strategies: [Offload.drop(['tool::a'])] } })
  await agent.invoke('hi')
  assert.match(lastResult(agent), /of which 1 match\]\n\n> 4\| x+nee$/)
})

test('calls that share an id keep their own originals, through a second strategy too', async () => {
  let count = 0
  const strategies = ['largeToolOffloading', Offload.drop('toolResults').when({ preserveRecent: 1 })]
  const tools = [toolOf(belay, 'a', () => `${++count}${LONG}`)]
  const agent = agentOf(belay, [calls('a'), calls('a')], { contextManager: { strategies }, tools })
  await agent.invoke('hi')
  const texts = transcript(agent.messages)
  assert.match(texts[2], /Dropped/)
  for (const [n, text] of [texts[2], texts[4]].entries()) {
    const { data } = await agent.contextManager.stash.retrieve(/under: (.*)\]/.exec(text)[1])
    assert.equal(data.text, `${n + 1}${LONG}`)
  }
})

const overwriting = {
  name: 'own',
  async apply({ messages }) {
    for (const { content } of messages.slice(0, -1)) if (content[0].text) content[0] = new belay.TextBlock('gone')
    return true
  },
}

for (const [title, strategyOf] of Object.entries({
  previews: () => 'largeToolOffloading',
  'dropped blocks': () => Offload.drop('*'),
  'dropped messages': () => Offload.drop('*').when({ utilization: 0 }),
  summaries: () =>
    Offload.summarize('*', { model: scriptedModel(belay, [], { requested() {} }) }).when({ utilization: 0 }),
  "an app's strategy": () => overwriting,
})) {
  test(`the transcript is whole after ${title}, and after a reload`, async () => {
    const shownWith = async (contextManager) => {
      const storage = new InMemoryStorage()
      const replies = [calls('a'), says('one'), calls('a'), says('two'), says('three')]
      const tools = [toolOf(belay, 'a', () => LONG)]
      const open = () => agentOf(belay, replies, { contextManager, tools, sessionManager: sessionIn(storage) })
      const shown = (chat) =>
        chat.getSnapshot().messages.map(({ role, parts }) => [role, parts.map((part) => part.text ?? part.output)])
      const agent = open()
      const chat = getAgentStore(agent)
      for (const text of ['first', 'second', 'third']) await chat.send(text)
      const later = getAgentStore(open())
      later.subscribe(() => {})
      while (later.getSnapshot().messages.length === 0) await new Promise(setImmediate)
      assert.deepEqual(shown(later), shown(chat))
      return [shown(chat), transcript(agent.messages)]
    }
    const [[shown, history], [whole, wholeHistory]] = [
      await shownWith({ strategies: [strategyOf()] }),
      await shownWith(false),
    ]
    assert.ok(JSON.stringify(whole).includes('line 1000'))
    assert.deepEqual(shown, whole)
    assert.notDeepEqual(history, wholeHistory)
  })
}

test('a summary is marked, a pinned message stays, and a call that fails loses nothing', async () => {
  const model = scriptedModel(belay, [], { requested() {} })
  const messages = ['a', 'b', 'c', 'd'].map((text, n) => ({ role: n % 2 ? 'assistant' : 'user', content: [{ text }] }))
  messages[3].metadata = { custom: { pinned: true } }
  const strategies = [Offload.summarize('*', { model }).when({ utilization: 0 })]
  const agent = agentOf(belay, [[boom()]], { messages, contextManager: { strategies }, retryStrategy: null })
  await assert.rejects(agent.invoke('e'), /boom/)
  assert.equal(agent.messages.map(({ content }) => content[0].text).join(''), 'abcde')
  await agent.invoke('f')
  assert.deepEqual(transcript(agent.messages), ['user: a', 'user: done', 'assistant: d', 'user: f', 'assistant: done'])
  assert.equal(agent.messages[1].metadata.custom.belay.kind, 'summary')
})

test('a strategy that fails is passed over', async () => {
  const strategies = [{ name: 'broken', apply: () => Promise.reject(boom()) }, 'largeToolOffloading']
  const agent = agentOf(belay, [calls('a')], {
    contextManager: { strategies },
    tools: [toolOf(belay, 'a', () => LONG)],
  })
  await agent.invoke('hi')
  assert.match(lastResult(agent), /^\[Truncated/)
})

test('the agentic mode reports usage, and summarizes when the model asks', async () => {
  const messages = [...'abcdef'].map((text, n) => ({ role: n % 2 ? 'assistant' : 'user', content: [{ text }] }))
  const asks = reply('toolUse', toolUse('summarize_context', 's', '{"keepRecent":2,"summaryRatio":0.5}'))
  const agent = agentOf(belay, [asks, says('gist')], { messages, contextManager: 'agentic' })
  await agent.invoke('g')
  assert.match(agent.model.requests[0].at(-1).content[1].text, /context-status/)
  assert.deepEqual(transcript(agent.messages).slice(0, 5), [
    'user: a',
    'user: gist',
    'user: e',
    'assistant: f',
    'user: g',
  ])
})

for (const session of [undefined, { durable: false }, { durable: true }]) {
  test(`across checkpoints a stateful model gets its input and each result: ${JSON.stringify(session)}`, async () => {
    const [storage, sent] = [new InMemoryStorage(), []]
    const fetch = async (url, init) => {
      const { previous_response_id: previous, input } = await new Request(url, init).json()
      const id = `r${sent.push([previous, ...input.map((item) => item.output ?? item.content[0].text)])}`
      const item = { type: 'function_call', id: `f${id}`, call_id: `c${id}`, name: 'a', arguments: '{"n":1}' }
      const events = [
        sent.length < 5
          ? { type: 'response.output_item.done', output_index: 0, item }
          : { type: 'response.output_text.delta', output_index: 0, delta: 'Done' },
        { type: 'response.completed', response: { id, status: 'completed' } },
      ]
      const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')
      return new Response(body, { headers: { 'content-type': 'text/event-stream' } })
    }
    const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch }
    const open = () =>
      new belay.Agent({
        model: new OpenAIModel({ api: 'responses', stateful: true, modelId: 'm', apiKey: 'dummy-key', clientConfig }),
        checkpointing: true,
        tools: [toolOf(belay, 'a', () => 'A')],
        ...(session && { sessionManager: new belay.SessionManager({ storage, ...session }) }),
      })
    let agent = open()
    let result = await agent.invoke('Go')
    while (result.checkpoint) {
      if (session) agent = open()
      result = await agent.invoke({ checkpointResume: { checkpoint: result.checkpoint.toJSON() } })
    }
    assert.deepEqual(sent.map(String), [',Go', ',Go', 'r2,A', 'r2,A', 'r4,A'])
    assert.deepEqual([String(result), agent.messages], ['Done', []])
  })
}

test('a checkpoint that is tried again after a reload repeats no tool', async () => {
  const [storage, slow, runs] = [new InMemoryStorage(), hang(), []]
  const tools = [toolOf(belay, 'a', () => runs.push('a')), toolOf(belay, 'b', slow.stuck)]
  const open = (where) =>
    agentOf(belay, [calls('a', 'b'), calls('a', 'b')], {
      checkpointing: true,
      toolExecutor: 'sequential',
      tools,
      sessionManager: sessionIn(where),
    })
  const agent = open(storage)
  const input = { checkpointResume: { checkpoint: (await agent.invoke('hi')).checkpoint.toJSON() } }
  const cut = agent.invoke(input)
  await slow.reached
  const { checkpoint } = await open(await copyOf(storage)).invoke(input)
  assert.deepEqual([checkpoint.position, checkpoint.cycleIndex, runs], ['afterTools', 0, ['a']])
  await slow.release()
  await cut
})
