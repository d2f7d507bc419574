import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { agentOf, plain, toolOf, transcript } from '../../test-support/agents/agents.js'
import { calls } from '../../test-support/agents/script.js'
import { agree } from '../../test-support/strands/compare.js'

const { tool, FunctionTool } = belay
const bytes = new Uint8Array([1, 2, 3])

const zodTool = (sdk, inputSchema, callback = (input) => input) =>
  sdk.tool({ name: 'a', description: 'A tool.', inputSchema, callback })

async function run(subject, input = {}) {
  const stream = subject.stream({ toolUse: { name: subject.name, toolUseId: 'id', input } })
  const progress = []
  for (;;) {
    const { done, value } = await stream.next()
    if (done) return { progress, status: value.status, content: plain(value.content), error: value.error }
    progress.push(value.data)
  }
}

test('whatever a callback returns becomes the content that it does in Strands', async () => {
  const image = { image: { format: 'png', source: { bytes } } }
  const values = (sdk) => [
    ...['', 'a', 0, Number.NaN, false, null, undefined, [], [1], [[]], [null], {}, new Date(0), new Map([[1, 2]])],
    ...[{ z: 1, a: undefined, f() {} }, { text: 'a' }, { text: 'a', b: 1 }, { json: [1] }, { city: 'Oslo' }, image],
    ...[{ image: 'a.png' }, { document: { id: 1 } }, { type: 'textBlock', text: 'a' }, [{ text: 'a' }, 1]],
    [{ text: 'a' }, new sdk.JsonBlock({ json: 1 }), image],
    new sdk.TextBlock('a'),
    new sdk.VideoBlock({ format: 'mp4', source: { bytes } }),
    new sdk.DocumentBlock({ name: 'n', format: 'txt', source: { text: 'a' } }),
    new sdk.AudioBlock({ format: 'mp3', source: { bytes } }),
    new sdk.ToolResultBlock({ toolUseId: 'other', status: 'error', content: [] }),
  ]
  const outcomes = await agree((sdk) => Promise.all(values(sdk).map((value) => run(toolOf(sdk, 'a', () => value)))))
  assert.ok(outcomes.every(({ status }) => status === 'success'))
})

test('whatever a callback throws becomes an error result that keeps the error', async () => {
  const error = new RangeError('no')
  const throwing = (sdk, thrown) => run(toolOf(sdk, 'a', () => Promise.reject(thrown)))
  for (const thrown of [error, 'no']) {
    const content = await agree(async (sdk) => (await throwing(sdk, thrown)).content)
    assert.deepEqual(content, [{ text: 'Error: no' }])
  }
  assert.equal((await throwing(belay, error)).error, error)
})

test('a result that JSON cannot hold is an error result', async () => {
  const cycle = {}
  cycle.self = cycle
  for (const value of [1n, { n: 1n }, { json: 1n }, [{ json: cycle }], cycle, () => {}, Symbol('a')]) {
    const { status, content } = await run(toolOf(belay, 'a', () => value))
    assert.equal(status, 'error')
    assert.match(content[0].text, /^Error: Unable to serialize tool result/)
  }
})

test('a thenable is awaited, and { text: 5 } is data rather than a text block', async () => {
  // biome-ignore lint/suspicious/noThenProperty: query builders return these
  const thenable = { then: (resolve) => resolve('late') }
  assert.deepEqual((await run(toolOf(belay, 'a', () => thenable))).content, [{ text: 'late' }])
  assert.deepEqual((await run(toolOf(belay, 'a', () => ({ text: 5 })))).content, [{ json: { text: 5 } }])
})

test('changing a value after returning it does not change the history', async () => {
  for (const wrap of [(value) => value, (json) => ({ json })]) {
    const value = { n: 1 }
    const agent = agentOf(belay, [calls('a')], { tools: [toolOf(belay, 'a', () => wrap(value))] })
    await agent.invoke('hi')
    value.n = 2
    assert.deepEqual(agent.messages[2].content[0].content[0].json, { n: 1 })
  }
})

test("a generator's yields are progress and its return value is the result", async () => {
  async function* callback() {
    yield 1
    yield { step: 2 }
    return 'end'
  }
  for (const make of [(sdk) => toolOf(sdk, 'a', callback), (sdk) => zodTool(sdk, z.object({}), callback)]) {
    const outcome = await agree(async (sdk) => [await run(make(sdk)), await make(sdk).invoke({})])
    assert.deepEqual(outcome, [{ progress: [1, { step: 2 }], status: 'success', content: [{ text: 'end' }] }, 'end'])
  }
})

test('abandoning a generator tool runs its cleanup', async () => {
  let cleaned = false
  const subject = toolOf(belay, 'a', async function* () {
    try {
      yield 1
    } finally {
      cleaned = true
    }
  })
  for await (const _ of subject.stream({ toolUse: { name: 'a', toolUseId: 'id', input: {} } })) break
  assert.ok(cleaned)
})

test('Zod parses the input first, and its complaints go to the model as in Strands', async () => {
  const schema = z.object({ city: z.string(), days: z.number().max(7).default(1) })
  const content = (input) => agree(async (sdk) => (await run(zodTool(sdk, schema), input)).content)
  assert.deepEqual(await content({ city: 'Oslo', extra: 1 }), [{ json: { city: 'Oslo', days: 1 } }])
  assert.match((await content({ days: 9 }))[0].text, /^Error: .*"city".*"days"/s)
  await assert.rejects(zodTool(belay, schema).invoke({}), ({ issues }) => issues[0].path[0] === 'city')
})

test("the spec is the schema's input form, so defaults are optional and transforms work", async () => {
  const subject = zodTool(
    belay,
    z.object({ word: z.string().transform((word) => word.length), n: z.number().default(1) }),
  )
  assert.deepEqual(subject.toolSpec.inputSchema, {
    type: 'object',
    properties: { word: { type: 'string' }, n: { type: 'number', default: 1 } },
    required: ['word'],
  })
  assert.deepEqual(await subject.invoke({ word: 'abc' }), { word: 3, n: 1 })
})

test('an async refinement is awaited', async () => {
  const subject = zodTool(belay, z.object({ id: z.string().refine(async (id) => id === 'known', 'no such id') }))
  assert.equal((await run(subject, { id: 'known' })).status, 'success')
  assert.match((await run(subject, { id: 'other' })).content[0].text, /no such id/)
})

test('any Standard Schema will do, even one that is a function', async () => {
  const standard = {
    vendor: 'other',
    validate: (value) =>
      value.n ? { value: value.n } : { issues: [{ message: 'no n', path: [{ key: 'n' }], value }] },
    jsonSchema: { input: () => ({ $schema: 'dialect', type: 'object' }) },
  }
  const subject = zodTool(
    belay,
    Object.assign(() => {}, { '~standard': standard }),
  )
  assert.deepEqual(subject.toolSpec.inputSchema, { type: 'object' })
  assert.equal(await subject.invoke({ n: 2 }), 2)
  await assert.rejects(subject.invoke({}), { message: JSON.stringify([{ path: ['n'], message: 'no n' }], null, 2) })
})

test('no schema, or z.void(), means no input; a plain JSON Schema is passed on and not enforced', async () => {
  for (const schema of [
    undefined,
    z.void(),
    { type: 'object', required: ['n'], properties: { n: { type: 'number' } } },
  ]) {
    const [, outcome] = await agree(async (sdk) => [zodTool(sdk, schema).toolSpec, await run(zodTool(sdk, schema))])
    assert.equal(outcome.status, 'success')
  }
})

test('a schema that cannot be shown to a model is refused, with a remedy that works', async () => {
  const small = mini.object({ n: mini.number() })
  assert.throws(() => zodTool(belay, small), /Tool 'a'.*z\.toJSONSchema\(\)/)
  assert.deepEqual(zodTool(belay, mini.toJSONSchema(small)).toolSpec.inputSchema.required, ['n'])

  assert.throws(() => zodTool(belay, z.object({ day: z.date() })), /Date cannot be represented.*z\.iso\.date\(\)/)
  const day = z.iso.date().transform((text) => new Date(text))
  assert.deepEqual(await zodTool(belay, z.object({ day })).invoke({ day: '1970-01-01' }), { day: new Date(0) })

  assert.throws(() => zodTool(belay, { city: z.string() }), /one whole Zod 4 schema/)
  assert.throws(() => zodTool(belay, { type: 'object', properties: { city: z.string() } }), /one whole Zod 4 schema/)
  assert.throws(() => new FunctionTool({ name: 'a', inputSchema: z.object({}), callback() {} }), /with tool\(\)/)
})

test("a tool's options are checked by name", () => {
  assert.throws(() => tool({ name: 'a', execute() {} }), /"execute" is unknown.*callback/)
  assert.throws(() => tool({ name: 'a' }), /"callback" is required/)
  assert.throws(() => tool(), /"name" is required/)
})

test('the registry accepts and refuses the tools that Strands does', async () => {
  const lists = [
    ['a', 'A'],
    ['x'.repeat(64)],
    ['x'.repeat(65)],
    [''],
    ['a b'],
    ['é'],
    ['a\n'],
    ['a', 'a'],
    ['a-b', 'a_b'],
  ]
  const attempt = (sdk, tools) => {
    try {
      return agentOf(sdk, [], { tools }).toolRegistry.list().length
    } catch (error) {
      return error.name
    }
  }
  const outcomes = await agree((sdk) => [
    ...lists.map((names) =>
      attempt(
        sdk,
        names.map((name) => toolOf(sdk, name)),
      ),
    ),
    attempt(sdk, [sdk.tool({ name: 'a', description: '', callback() {} })]),
  ])
  assert.deepEqual(outcomes, [2, 1, ...Array(8).fill('ToolValidationError')])
})

test('a batch with one bad tool adds none, and addOrReplace keeps the order', () => {
  const { toolRegistry } = agentOf(belay, [], { tools: [toolOf(belay, 'a'), toolOf(belay, 'b')] })
  assert.throws(() => toolRegistry.add([toolOf(belay, 'c'), toolOf(belay, 'a')]), belay.ToolValidationError)
  assert.throws(() => toolRegistry.add(() => {}), /must come from tool\(\)/)
  const replacement = toolOf(belay, 'a')
  toolRegistry.addOrReplace([replacement])
  assert.deepEqual(
    toolRegistry.list().map(({ name }) => name),
    ['a', 'b'],
  )
  assert.equal(toolRegistry.get('a'), replacement)
})

test('a direct call is recorded as three messages, and skips tool hooks', async () => {
  const { messages, hooked } = await agree(async (sdk) => {
    const agent = agentOf(sdk, [], { tools: [toolOf(sdk, 'my-tool', (input) => input)] })
    const hooked = []
    for (const type of [sdk.BeforeToolCallEvent, sdk.MessageAddedEvent])
      agent.addHook(type, (event) => hooked.push(event.type))
    const results = [
      await agent.tool.my_tool.invoke({ n: 1 }),
      await agent.tool['MY-TOOL'].invoke(undefined, { recordDirectToolCall: false }),
      await agent.tool.missing.invoke().catch((error) => [error.name, error.message]),
    ]
    return { results, messages: agent.messages, hooked, metrics: agent.metrics }
  })
  assert.equal(messages.length, 3)
  assert.deepEqual(hooked, Array(3).fill('messageAddedEvent'))
})

test('a direct call streams its progress', async () => {
  const counting = toolOf(belay, 'count', async function* () {
    yield* [1, 2]
  })
  const seen = []
  for await (const event of agentOf(belay, [], { tools: [counting] }).tool.count.stream()) seen.push(event.data)
  assert.deepEqual(seen, [1, 2])
})

test('during an invocation a direct call must not be recorded', async () => {
  const outer = toolOf(belay, 'outer', async (_input, { agent }) => {
    await assert.rejects(agent.tool.inner.invoke(), belay.ConcurrentInvocationError)
    return (await agent.tool.inner.invoke({}, { recordDirectToolCall: false })).content
  })
  const agent = agentOf(belay, [calls('outer')], { tools: [outer, toolOf(belay, 'inner')] })
  await agent.invoke('hi')
  assert.deepEqual(transcript(agent.messages), ['user: hi', 'assistant: outer()', 'user: ok', 'assistant: done'])
})
