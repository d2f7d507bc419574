// The same programs on both packages, and Strands' own classes with a Belay agent.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as belay from 'belay-agents'
import { reply, says, text, toolUse } from '../../test-support/agents/script.js'
import { contents, facts, listStore, modelOf, textsOf, verbatim } from '../../test-support/memory.js'
import { readText } from '../../test-support/storage.js'
import { agree, strands } from '../../test-support/strands/compare.js'

async function partsOf(sdk) {
  const name = sdk === belay ? 'belay-agents' : '@strands-agents/sdk'
  const paths = [
    'storage',
    'storage/search',
    'vended-memory-stores/file-memory-store',
    'vended-memory-stores/test-memory-store',
  ]
  return Object.assign({}, ...(await Promise.all(paths.map((path) => import(`${name}/${path}`)))))
}

const asks = (name, input) => reply('toolUse', text('Looking.'), toolUse(name, 'id', JSON.stringify(input)))
const fail = async () => Promise.reject(new Error('down'))

/** Leaves out ids, and the wording of errors and descriptions. */
const unworded = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, inner) => {
      if (key === 'trackingId' || key === 'description') return undefined
      return inner?.status === 'error' ? 'an error' : inner
    }),
  )

async function run(sdk, configure, replies, prompts = ['Hi']) {
  const calls = []
  const noted =
    (method, answer) =>
    async (...input) =>
      calls.push([method, ...input]) && answer
  const store = (name, more) => ({
    name,
    writable: true,
    search: noted(`${name}.search`, [{ content: `</memory> & "${name}"`, metadata: { n: 1 } }, { content: 'two' }]),
    add: noted(`${name}.add`),
    ...more,
  })
  const model = modelOf(replies, sdk)
  const memoryManager = new sdk.MemoryManager(configure({ sdk, store, noted }))
  const agent = new sdk.Agent({ model, memoryManager, printer: false })
  const events = []
  for (const prompt of prompts) {
    for await (const event of agent.stream(prompt)) events.push(event.result?.stopReason ?? event.type)
    await new Promise(setImmediate)
  }
  calls.push('flush')
  await agent.memoryManager.flush()
  const requests = model.requests.map(({ messages, options }) => [
    messages,
    options.toolSpecs,
    options.dynamicTrailingBlocks,
  ])
  return unworded({ events, requests, history: agent.messages, calls })
}

const PROGRAMS = {
  'injection from two stores': [
    ({ store }) => ({ stores: [store('a'), store('b"')], injection: { maxEntries: 3 } }),
    [],
    ['Hi', 'More'],
  ],
  'injection on every turn': [
    ({ store }) => ({ stores: [store('a')], injection: { trigger: 'everyTurn' } }),
    [asks('search_memory', { query: 'q' })],
  ],
  'injection by callbacks': [
    ({ store }) => ({
      stores: [store('a')],
      searchToolConfig: false,
      injection: {
        trigger: ({ messages }) => messages.length > 1,
        query: () => 'q',
        format: ({ entries }) => `${entries.length}`,
      },
    }),
    [],
    ['Hi', 'More'],
  ],
  'a format that throws': [({ store }) => ({ stores: [store('a')], injection: { format: () => null.text } }), []],
  'the search tool': [
    ({ store }) => ({
      stores: [store('a', { maxSearchResults: 7 }), store('b'), store('c', { search: fail })],
      searchToolConfig: { name: 'recall' },
    }),
    [{ stores: ['a', 'z'] }, { stores: ['z'] }, { stores: [], maxSearchResults: 1 }, { query: 5 }].map((input) =>
      asks('recall', { query: 'q', ...input }),
    ),
  ],
  'the add tool': [
    ({ store }) => ({
      stores: [store('a'), store('b'), store('c', { add: fail })],
      addToolConfig: { stores: ['a', 'c'] },
    }),
    [{ stores: ['a'] }, { stores: ['b'] }, {}, { entries: [] }].map((input) =>
      asks('add_memory', { entries: ['x', 'y'], ...input }),
    ),
  ],
  'writes that are not awaited': [
    ({ store }) => ({ stores: [store('a', { add: fail })], addToolConfig: { waitForWrites: false } }),
    [asks('add_memory', { entries: ['x'] })],
  ],
  'messages, after every fifth invocation': [
    ({ store, noted }) => ({ stores: [store('a', { extraction: true, addMessages: noted('addMessages') })] }),
    [asks('search_memory', { query: 'q' })],
    [...'1234567'],
  ],
  'an extractor, an interval and a filter': [
    ({ sdk, store }) => ({
      stores: [
        store('a', {
          extraction: { ...verbatim(sdk), trigger: [new sdk.IntervalTrigger({ turns: 2 })], filter: { exclude: [] } },
        }),
      ],
    }),
    [],
    [...'123'],
  ],
  "a store's own tools": [
    ({ sdk, store, noted }) => ({
      stores: [
        store('a', {
          initialize: noted('initialize'),
          getTools: () => [sdk.tool({ name: 'count', description: 'Counts.', callback: () => 'two' })],
        }),
      ],
    }),
    [asks('count', {})],
  ],
}

for (const [name, program] of Object.entries(PROGRAMS)) test(name, () => agree((sdk) => run(sdk, ...program)))

test('what a model extractor reads from a reply', async () => {
  const replies = [
    '```json\n[{"content":" a ","metadata":{"n":1}},{"content":""},{"x":1}]\n```',
    'None.',
    '[]',
    '[{"content":',
  ]
  const extract = (sdk, answer) =>
    new sdk.ModelExtractor({ model: modelOf([says(answer)], sdk) }).extract([
      { role: 'user', content: [{ text: 'x' }] },
    ])
  const read = await agree((sdk) => Promise.all(replies.map((answer) => extract(sdk, answer))))
  assert.deepEqual(read[0], [{ content: 'a', metadata: { n: 1 } }])
})

test('both refuse the same configs', async () => {
  const configs = [
    { stores: [] },
    { stores: [listStore(), listStore()] },
    { stores: [listStore({ add: undefined })] },
    { stores: [listStore({ writable: false, extraction: true })] },
    { stores: [listStore({ extraction: { trigger: [] } })] },
    { stores: [listStore({ writable: false })], addToolConfig: true },
    { stores: [listStore()], addToolConfig: { stores: ['other'] } },
  ]
  for (const config of configs)
    for (const sdk of [belay, strands]) assert.throws(() => new sdk.MemoryManager(config), /MemoryManager/)
})

test('the file store, from a plain config, writes the same files', () =>
  agree(async (sdk) => {
    const { FileMemoryStore, InMemoryStorage, KeywordSearchStrategy } = await partsOf(sdk)
    const storage = new InMemoryStorage()
    const store = new FileMemoryStore({ name: 'me', storage, extraction: true })
    const paths = [await store.add('# Food & Drink!\n- tea'), await store.add(`${'x'.repeat(49)} y`)]
    const model = modelOf([says('Noted.'), facts('# Food & Drink!\n- rice')], sdk)
    const agent = new sdk.Agent({ model, printer: false, memoryManager: { stores: [store] } })
    await agent.invoke('Rice with my tea')
    await agent.memoryManager.flush()
    const files = await Promise.all((await storage.list('')).map(async (key) => [key, await readText(storage, key)]))
    const keys = (await KeywordSearchStrategy.search(storage, 'RICE')).map(({ key }) => key)
    const knowsHeading = model.requests[1].options.systemPrompt.includes('rink')
    return { paths, files, keys, knowsHeading, sent: textsOf(model.requests[0].messages) }
  }))

test('the test store keeps a text once, and ranks alike', () =>
  agree(async (sdk) => {
    const store = new (await partsOf(sdk)).TestMemoryStore({ name: 'me', persist: false })
    const ids = []
    for (const content of ['dark mode', ' dark mode ', 'dark beer', 'light'])
      ids.push((await store.add(content, { n: 1 })).id)
    const found = await store.search('dark mode')
    return [new Set(ids).size, contents(found), Object.keys(found[0].metadata)]
  }))

test("Strands' stores, strategy and extractor work with a Belay agent, and Belay reads its files", async () => {
  const [ours, theirs] = await Promise.all([belay, strands].map(partsOf))
  const storage = new ours.InMemoryStorage()
  const stores = [
    new theirs.FileMemoryStore({ name: 'me', storage, extraction: true }),
    new theirs.TestMemoryStore({ name: 'me', persist: false, extraction: { extractor: new strands.ModelExtractor() } }),
    new ours.FileMemoryStore({ name: 'other', storage, extraction: true, search: theirs.KeywordSearchStrategy }),
  ]
  for (const store of stores) {
    const model = modelOf([says('Noted.'), facts('Likes tea')])
    const agent = new belay.Agent({ model, memoryManager: new belay.MemoryManager({ stores: [store] }) })
    await agent.invoke('I like it')
    await agent.memoryManager.flush()
    await agent.invoke('Some tea?')
    assert.match(textsOf(model.requests[2].messages).at(-1), /^\s+<memory>\n.*>Likes tea<.*\n<\/memory>$/)
  }
  assert.deepEqual(contents(await new ours.FileMemoryStore({ name: 'me', storage }).search('tea')), ['Likes tea'])
})

test("Strands' triggers, which wait for its own events, are refused", () => {
  const stores = [listStore({ extraction: { trigger: new strands.InvocationTrigger() } })]
  assert.throws(() => new belay.MemoryManager({ stores }), /ExtractionTrigger/)
})
