// The same programs on both packages. Only the sentences that each writes for a model are masked.
import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import * as belay from 'belay-agents'
import { z } from 'zod'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { calls, says } from '../../test-support/agents/script.js'
import { answering } from '../../test-support/agents/stage.js'
import { agree, onBoth, strands } from '../../test-support/strands/compare.js'
import { same } from '../../test-support/strands/scenarios.js'
import { call, LINES, output, resultsOf, shellSandbox } from './helpers.js'
import { startSite } from './site.js'

const SUBPATHS = ['vended-tools', 'vended-plugins', 'vended-interventions/steering', 'experimental/vended-tools/stop']
const load = async (name) =>
  Object.assign({}, ...(await Promise.all(SUBPATHS.map((path) => import(`${name}/${path}`)))))
const [ours, theirs] = await Promise.all([load('belay-agents'), load('@strands-agents/sdk')])
const parts = (sdk) => (sdk === belay ? ours : theirs)
const { InMemoryStorage } = await import('belay-agents/storage')

const site = await startSite()
after(() => site.close())

/** Descriptions differ, and so do the estimates that count them. */
const TOKENS = /tokens=\d+/g
const each = (name, ...inputs) => inputs.map((input, index) => call(name, input, `c${index + 1}`))
const outcome = (promise) => promise.catch(() => 'rejected')

test('the barrels lack only what needs Node or AWS', () => {
  assert.equal(
    Object.keys(theirs)
      .filter((name) => typeof ours[name] !== typeof theirs[name])
      .sort()
      .join(' '),
    'AgentSkills BashSessionError BashTimeoutError DEFAULT_FILE_EDITOR_DESCRIPTION FileStorage S3Storage ' +
      'SANDBOX_BASH_DESCRIPTION Skill bash fileEditor makeFileEditor',
  )
})

test('the tools take the same fields', () =>
  agree((sdk) => {
    const { notebook, sleep, handoffToUser, httpRequest, webFetch, stop, makeShell, makeBash, ContextOffloader } =
      parts(sdk)
    const tools = [notebook, sleep, handoffToUser, httpRequest, webFetch, stop, makeShell(), makeBash(undefined, {})]
    return [...tools, ...new ContextOffloader({}).getTools()].map(({ name, toolSpec: { inputSchema } }) => [
      name,
      Object.keys(inputSchema.properties),
      inputSchema.required,
    ])
  }))

/** Of what it says, only the lines that it reads out and the numbers are kept. */
const wordlessNotebook = (sdk) =>
  toolOf(sdk, 'notebook', async (input, context) => {
    const said = await parts(sdk)
      .notebook.invoke(input, context)
      .catch(() => Promise.reject(new Error('refused')))
    return /^\d+: /.test(said) ? said : `numbers: ${said.match(/\d+/g)}`
  })

same(
  'notebook',
  'endTurn',
  (sdk) => ({
    config: { tools: [wordlessNotebook(sdk)], conversationManager: new sdk.NullConversationManager() },
    replies: each(
      'notebook',
      { mode: 'list' },
      { mode: 'read' },
      { mode: 'write', newStr: 'a' },
      { mode: 'write', newStr: 'b\n' },
      { mode: 'write', newStr: 'c b' },
      { mode: 'write', oldStr: 'b', newStr: '$&' },
      { mode: 'write', oldStr: 'z', newStr: '' },
      ...[0, -2, 'c', 'z', 99].map((insertLine) => ({ mode: 'write', insertLine, newStr: `at ${insertLine}` })),
      ...[
        [-2, -1],
        [0, 9],
        [3, 1],
      ].map((readRange) => ({ mode: 'read', readRange })),
      { mode: 'create', name: 'n', newStr: 'x' },
      { mode: 'clear', name: 'n' },
      { mode: 'clear', name: 'none' },
      { mode: 'list' },
    ),
    hooks: { afterInvocation: ({ agent }, stage) => stage.note(agent.appState.getAll()) },
  }),
  { without: [TOKENS] },
)

same(
  'sleep, a handoff, and a stop beside another tool',
  'interrupt endTurn',
  (sdk) => ({
    config: { tools: [parts(sdk).sleep, parts(sdk).handoffToUser, parts(sdk).stop] },
    replies: [
      call('sleep', { duration: 0.001 }),
      call('handoff_to_user', { message: 'Which?' }, 'c2'),
      calls('stop', 'a'),
    ],
    drive: answering('Blue'),
  }),
  { without: [TOKENS] },
)

same(
  'http_request and web_fetch',
  'endTurn',
  (sdk) => ({
    config: { tools: [parts(sdk).httpRequest, parts(sdk).makeWebFetch({ mode: 'markdown', maxContentChars: 3 })] },
    replies: [
      ...each(
        'http_request',
        { method: 'POST', url: site.url, body: 'x' },
        { method: 'GET', url: site.at({ status: 404 }) },
      ),
      call('web_fetch', { url: site.url }, 'c3'),
    ],
  }),
  { without: [TOKENS] },
)

test('web_fetch has a model read the page', async () => {
  const [results] = await agree(async (sdk) => {
    const replies = [call('web_fetch', { url: site.url, prompt: 'Which word?' }), says('A greeting')]
    const agent = agentOf(sdk, replies, { tools: [parts(sdk).webFetch] })
    await agent.invoke('Go')
    assert.match(JSON.stringify(agent.model.requests[1]), /Which word\?.*hello/)
    return [resultsOf(agent), agent.model.requests.length]
  })
  assert.equal(results[0].toolResult.content[0].text, 'A greeting')
})

same(
  "shell, from a sandbox's own tools",
  'endTurn',
  (sdk) => {
    class Echo extends sdk.PosixShellSandbox {
      getTools = () => [parts(sdk).makeShell()]
      async *executeStreaming(command, { timeout }) {
        if (command === 'slow') throw new sdk.SandboxTimeoutError(timeout, 'so far')
        if (command === 'broken') throw new Error('boom')
        yield { type: 'streamChunk', data: command, streamType: 'stdout' }
        yield { type: 'executionResult', exitCode: 3, stdout: command, stderr: String(timeout), outputFiles: [] }
      }
    }
    const replies = each('shell', { command: 'hi' }, { command: 'slow', timeout: 2 }, { command: 'broken' })
    return { config: { sandbox: new Echo() }, replies }
  },
  { without: [TOKENS, / from Error\(boom\)/g, /(?<=Error: )[a-z ]+(?= 2 seconds)/gi] },
)

test('a shell sandbox', async (t) => {
  const [text] = await agree(async (sdk) => {
    const sandbox = shellSandbox(t, sdk)
    await sandbox.writeText('a/b/c.txt', 'é\n')
    await sandbox.writeFile('a/empty', new Uint8Array())
    return [
      await sandbox.readText('a/b/c.txt'),
      await sandbox.listFiles('a'),
      await sandbox.executeCode('echo "$((1 + 1))"; exit 3', 'sh'),
      await sandbox.listFiles('none').catch(({ name }) => name),
      await outcome(sandbox.readFile('none')),
      await outcome(sandbox.removeFile('none')),
    ]
  })
  assert.equal(text, 'é\n')
})

/** Belay marks the feedback as no person's. */
const MARK = / \{\\"custom\\":\{\\"belay\\":\{\\"kind\\":\\"guidance\\",\\"version\\":1\}\}\}/g

for (const preserveContext of [true, false]) {
  same(
    `a goal, with preserveContext ${preserveContext}`,
    'endTurn endTurn',
    (sdk) => {
      const verdicts = [{ passed: false, feedback: ' Shorter ' }, false, true]
      const goal = new (parts(sdk).GoalLoop)({
        goal: () => verdicts.shift() ?? Promise.reject(new Error('boom')),
        maxAttempts: 3,
        preserveContext,
        resumePromptTemplate: (feedback) => `Again: ${feedback}`,
      })
      return {
        config: { plugins: [goal] },
        replies: [says('1'), calls('a'), says('2'), says('3')],
        async drive(stage) {
          for (const input of ['hi', 'more']) {
            await stage.run(input)
            stage.note(goal.lastResult(stage.agent))
          }
        },
      }
    },
    { without: [MARK] },
  )
}

test('a goal in words, and one that runs out of time', async () => {
  const results = await agree(async (sdk) => {
    const slowly = [() => new Promise((resolve) => setTimeout(resolve, 5)), ...says('1')]
    const results = []
    for (const options of [{ maxAttempts: 3 }, { timeout: 1 }]) {
      const goal = new (parts(sdk).GoalLoop)({ goal: 'Rhymes', ...options })
      const replies = [slowly, output({ passed: false, feedback: 'No rhyme' }), says('2'), output({ passed: true })]
      const agent = agentOf(sdk, replies, { plugins: [goal] })
      results.push({ answer: String(await agent.invoke('Hi')), ...goal.lastResult(agent) })
      if (options.maxAttempts) assert.match(JSON.stringify(agent.model.requests), /Rhymes.*Hi.*No rhyme/)
    }
    return results
  })
  assert.deepEqual(
    results.map(({ stopReason }) => stopReason),
    ['satisfied', 'timeout'],
  )
})

same('injectors', 'endTurn', (sdk) => {
  const injector = (config) => new (parts(sdk).ContextInjector)(config)
  const plugins = [
    injector({ renderContent: async ({ messages }) => `${messages.length} so far` }),
    injector({ name: 'always', trigger: 'everyTurn', renderContent: async () => 'always' }),
    injector({ name: 'broken', renderContent: () => Promise.reject(new Error('boom')) }),
  ]
  return { config: { plugins }, replies: [calls('a')] }
})

test('the offloader stores the same bytes, gives them back, and evicts them as late', async () => {
  const { sizes } = await agree(async (sdk) => {
    const storage = new InMemoryStorage()
    const plugin = new (parts(sdk).ContextOffloader)({
      storage,
      maxResultTokens: 50,
      previewTokens: 5,
      evictAfterCycles: 2,
    })
    const source = { bytes: Uint8Array.of(1, 2) }
    const blocks = [{ text: LINES }, { json: { a: 1 } }, { image: { format: 'png', source } }]
    const tools = [toolOf(sdk, 'big', () => blocks.map(sdk.toolResultContentFromData)), toolOf(sdk, 'small')]
    const agent = agentOf(sdk, [call('big')], { plugins: [plugin], tools })
    await agent.invoke('Go')
    const stored = await Promise.all((await storage.list('')).map(async (key) => [key, [...(await storage.read(key))]]))
    assert.match(resultsOf(agent)[0].content[0].text, /^(?=.*c1_2)(?=.*line 3)(?!.*line 4)/s)
    const sizes = []
    while (sizes.length < 3) sizes.push(await agent.invoke('More').then(async () => (await storage.list('')).length))

    for (const [key, bytes] of stored) await storage.write(key, Uint8Array.from(bytes))
    const retrieve = (input) => plugin.getTools()[0].invoke({ reference: 'c1_0', ...input }, { agent })
    const whole = await Promise.all(['c1_0', 'c1_1', 'c1_2'].map((reference) => retrieve({ reference })))
    const queries = [
      { pattern: 'line [23]0', context_lines: 1 },
      { line_range: { start: 58, end: 99 } },
      { context_lines: 2 },
    ]
    const found = (await Promise.all(queries.map(retrieve))).map((text) => text.match(/^[> ] +\d+\|.*/gm))
    return { stored, sizes, whole, found }
  })
  assert.deepEqual([sizes[0], sizes[2]], [3, 0])
})

for (const [type, endings] of [
  ['proceed', 'endTurn'],
  ['guide', 'endTurn'],
  ['confirm', 'interrupt endTurn'],
]) {
  same(`steering by a model that says ${type}`, endings, (sdk) => {
    const { model } = agentOf(sdk, Array(2).fill(output({ type, reason: 'Because' })))
    const handler = new (parts(sdk).LLMSteeringHandler)({ systemPrompt: 'Be careful.', model })
    const note = (_, stage) => {
      const { startTime, endTime, ...entry } = handler.getSteeringContext()[0].calls[0]
      if (type !== 'confirm') stage.note(entry, typeof startTime, typeof endTime)
    }
    return {
      config: { interventions: [handler] },
      replies: [calls('a')],
      drive: answering('yes'),
      hooks: { afterTools: note },
    }
  })
}

same('steering by a subclass', 'endTurn', (sdk) => {
  class Polite extends parts(sdk).SteeringHandler {
    name = 'polite'
    afterModelCall({ stopData }) {
      const { guide, proceed } = sdk.InterventionActions
      return stopData.message.content[0].text === 'No' ? guide('Be kind') : proceed()
    }
  }
  return { config: { interventions: [new Polite()] }, replies: [says('No')] }
})

test("Strands' own tools and sandboxes work in a Belay agent", async (t) => {
  const [actual, expected] = await onBoth(async (sdk) => {
    const replies = [
      call('fileEditor', { command: 'create', path: '/notes.txt', file_text: 'hi' }),
      call('shell', { command: 'echo hi' }),
      call('notebook', { mode: 'write', newStr: 'hi' }),
    ]
    const sandbox = shellSandbox(t, strands)
    const files = []
    sandbox.listFiles = async () => []
    sandbox.writeText = async (...file) => void files.push(file)
    sandbox.getTools = () => [theirs.makeShell(sandbox)]
    const agent = agentOf(sdk, replies, { sandbox, tools: [theirs.fileEditor, theirs.notebook] })
    await agent.invoke('Go')
    assert.deepEqual(
      resultsOf(agent).map(({ status }) => status),
      ['success', 'success', 'success'],
    )
    return JSON.stringify([resultsOf(agent), files, agent.appState.getAll()])
  })
  assert.equal(actual, expected)
})

test("Strands' own plugins, handlers, stop and handoff do not work in one", async () => {
  const agent = agentOf(belay, [call('stop'), call('handoff_to_user', { message: 'Which?' })], {
    tools: [theirs.stop, theirs.handoffToUser],
  })
  assert.equal(String(await agent.invoke('Go')), 'done')
  const goal = new theirs.GoalLoop({ goal: () => true, maxAttempts: 1 })
  await assert.rejects(agentOf(belay, [], { plugins: [goal] }).invoke('Go'), /one of Belay's event classes/)
  const injector = new theirs.ContextInjector({ renderContent: async () => 'now' })
  await assert.rejects(agentOf(belay, [], { plugins: [injector] }).invoke('Go'), /a stage of Belay's.*invokeModel/)
  const interventions = [new theirs.LLMSteeringHandler({ systemPrompt: 'Be careful.' })]
  assert.throws(() => agentOf(belay, [], { interventions }), /must be an instance of an InterventionHandler/)
})

test('a goal checks structured output, and the offloader leaves a long error whole', async () => {
  await agree(async (sdk) => {
    let checks = 0
    const goal = new (parts(sdk).GoalLoop)({ goal: () => ++checks > 1, maxAttempts: 3 })
    const offloader = new (parts(sdk).ContextOffloader)({ maxResultTokens: 50, previewTokens: 5 })
    const replies = [call('fails'), output({ n: 1 }), output({ n: 2 })]
    const tools = [toolOf(sdk, 'fails', () => Promise.reject(new Error(LINES)))]
    const agent = agentOf(sdk, replies, {
      plugins: [goal, offloader],
      tools,
      structuredOutputSchema: z.object({ n: z.number() }),
    })
    const { structuredOutput } = await agent.invoke('Go')
    const [{ status, content }] = resultsOf(agent)
    return [structuredOutput, goal.lastResult(agent), status, content[0].text.includes('line 60')]
  })
})
