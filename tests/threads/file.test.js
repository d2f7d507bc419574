// thread-1.json is what users have on their disks. Never regenerate it: a new version gets a sample beside it.
import assert from 'node:assert/strict'
import { File } from 'node:buffer'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { ImageBlock, StorageError, TextBlock } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { contentsOf, copyOf, hang, hangIn, put } from '../../test-support/storage.js'
import { screen, untilStatus } from '../ui/support.js'
import { eventually, plain, reloaded, rowOf, started, tab, titles } from './support.js'

const SAMPLE = readFileSync(new URL('thread-1.json', import.meta.url), 'utf8')
const sessionOf = (storage, id) => contentsOf(storage.namespace(`session/${id}`))

async function storeOf(threads, id) {
  const store = getAgentStore(await threads.open(id))
  await untilStatus(store, 'idle')
  return store
}

test('version 1 imports, as text, a Blob or a File, however it was saved', async () => {
  const windows = `\ufeff${SAMPLE.replaceAll('\n', '\r\n')}`
  const { threads } = tab()
  for (const file of [SAMPLE, windows, new Blob([SAMPLE]), new File([windows], 'Trip.JSON')]) {
    const id = await threads.import(file)
    assert.deepEqual(rowOf(threads, id), { id, title: 'Café', updatedAt: JSON.parse(SAMPLE).updatedAt, status: 'idle' })
    const store = await storeOf(threads, id)
    assert.deepEqual(screen(store), SHOWN)
    assert.deepEqual([...store.getSnapshot().messages[0].parts[1].block.source.bytes], [137, 80, 78, 71, 255])
    await store.switchBranch(store.getSnapshot().messages[1].siblings[0])
    assert.equal(screen(store)[1], 'assistant: A bar.')
  }
  assert.equal(titles(threads).length, 4)
})

const SHOWN = ['user: What is this? | <imageBlock>', 'assistant: A café.']

test('every byte of the session comes along, and nothing of another', async () => {
  const from = tab()
  await started(from.threads, 'Private')
  const image = new ImageBlock({ format: 'png', source: { bytes: Uint8Array.of(255, 0, 200) } })
  const { id } = await started(from.threads, [new TextBlock('Look 👀'), image])
  const odd = { binary: Uint8Array.of(255, 254, 0), bom: '\ufeffa\r\n', empty: '', ['__proto__']: 'kept' }
  for (const [key, value] of Object.entries(odd)) await put(from.storage, `session/${id}/${key}`, value)
  const file = await from.threads.export(id)
  assert.doesNotMatch(file, /Private/)
  const to = tab({ storage: new InMemoryStorage() })
  const copy = await to.threads.import(file)
  assert.deepEqual(await sessionOf(to.storage, copy), await sessionOf(from.storage, id))
  assert.equal(await to.threads.export(copy), file)
})

test("what has left the model's window comes along, though no page drew it", async () => {
  const { threads } = tab()
  const { id, agent } = await started(threads, 'Prompt 0')
  for (let n = 1; n < 25; n++) await agent.invoke(`Prompt ${n}`)
  assert.ok(agent.messages.length < 50)
  const other = tab().threads
  const shown = screen(await storeOf(other, await other.import(await threads.export(id))))
  assert.deepEqual([shown.length, shown[0]], [50, 'user: Prompt 0'])
})

test('importing a file again replaces nothing, and brings back what was removed', async () => {
  const { threads, storage } = tab()
  const { id, agent } = await started(threads, 'Hello')
  const file = await threads.export(id)
  await agent.invoke('Since the export')
  const other = await reloaded(storage)
  const copies = await Promise.all([threads.import(file), threads.import(file)])
  await eventually(() => titles(other).length === 3)
  const lengths = [id, ...copies].map(async (each) => (await other.open(each)).messages.length)
  assert.deepEqual(await Promise.all(lengths), [4, 2, 2])
  await threads.remove(id)
  assert.equal((await threads.open(await threads.import(file))).messages.length, 2)
  assert.equal(rowOf(threads, await threads.import(await threads.export(await threads.create()))).title, '')
})

test('a thread that is exported as it runs is unfinished in the copy', async () => {
  const slow = hang()
  const { threads } = tab({ replies: () => slow.stuck().then(() => 'Late.') })
  const id = await threads.create()
  const run = (await threads.open(id)).invoke('Hello')
  await slow.reached
  const copy = await threads.import(await threads.export(id))
  assert.equal(rowOf(threads, copy).status, 'unfinished')
  await slow.release()
  await run
})

test('no key is in an export, even one that a server echoed', async () => {
  const apiKey = 'dummy-key-0123456789'
  const fetch = async () => Response.json({ error: { message: `Bad key ${apiKey}` } }, { status: 401 })
  const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch }
  const { threads } = tab({ agent: { model: new OpenAIModel({ api: 'chat', modelId: 'test', apiKey, clientConfig }) } })
  const id = await threads.create()
  await getAgentStore(await threads.open(id)).send('Hello')
  assert.equal(rowOf(threads, id).status, 'failed')
  const file = await threads.export(id)
  assert.ok(file.includes('Hello') && !file.includes(apiKey))
})

test('a wrong file is refused by name, and nothing is written', async () => {
  const sample = JSON.parse(SAMPLE)
  const changed = (change) => JSON.stringify({ ...sample, ...change })
  const withKey = (key, value = '{}') => changed({ keys: { ...sample.keys, [key]: value } })
  const latest = Object.keys(sample.keys).find((key) => key.endsWith('snapshot_latest.json'))
  const step = Object.keys(sample.keys).find((key) => key.includes('/transcript/steps/'))
  const snapshot = JSON.parse(sample.keys[latest])
  const climbing = ['../other/a', 'a/../../b', '/root', 'a//b', 'a/', '..', '.', '', 'a\\..\\b', '%2E%2e/a', 'a\0']
  const cases = [
    ...['', 'Hello', SAMPLE.slice(0, SAMPLE.length / 2), SAMPLE + SAMPLE].map((text) => [text, /is not JSON/]),
    [Buffer.from(`\ufeff${SAMPLE}`, 'utf16le'), /not JSON in UTF-8/],
    ...['null', '[]', '{"name":"app"}', sample.keys[latest]].map((text) => [text, /not an exported thread/]),
    [changed({ version: 2 }), /a newer version of Belay wrote it/],
    [changed({ version: undefined }), /its version is undefined/],
    ...[{ title: {} }, { updatedAt: 'now' }, { keys: [] }].map((change) => [changed(change), /missing or damaged/]),
    ...climbing.map((key) => [withKey(key), /is not a path inside the thread/]),
    ...[5, null, { base64: '*' }].map((value) => [withKey('a', value), /its key "a" holds neither text nor base64/]),
    [withKey(step, JSON.stringify({ ...JSON.parse(sample.keys[step]), version: 99 })), /a newer version of Belay/],
    [withKey('a.json', '{"cut'), /its key "a.json" is not JSON/],
    [withKey(latest, JSON.stringify({ ...snapshot, data: { messages: [5] } })), /snapshot_latest.json/],
    [withKey(latest, JSON.stringify({ ...snapshot, durable: { version: 99 } })), /a newer version of Belay/],
  ]
  const { threads, storage } = tab()
  await threads.refresh()
  let writes = 0
  hangIn(storage, 'write', () => writes++)
  for (const [content, why] of cases) {
    await assert.rejects(threads.import(new File([content], 'trip.json')), (error) => {
      assert.ok(error instanceof StorageError)
      assert.match(error.message, /^Could not import "trip.json": /)
      assert.match(error.message, why)
      return true
    })
  }
  await assert.rejects(threads.import({ size: 6e8, text: assert.fail }), /the file: it is larger than 500 MB/)
  await assert.rejects(threads.import(undefined), /expected a File, a Blob or the text of one, but got undefined/)
  assert.deepEqual([writes, titles(threads)], [0, []])
})

test('an import that fails, or whose tab closes, at any write leaves no half thread', async () => {
  for (let at = 1; ; at++) {
    const storage = new InMemoryStorage()
    let crashed
    async function fail() {
      crashed = await copyOf(storage)
      throw new Error('full')
    }
    const { threads } = tab({ storage: hangIn(plain(storage), 'write', fail, (_, count) => count === at) })
    const error = await threads.import(SAMPLE).then(
      () => {},
      (error) => error,
    )
    if (!crashed) return assert.ok(at > 3 && !error)
    assert.match(error.message, /: full$/)
    assert.deepEqual([titles(threads), await storage.list('')], [[], []])
    assert.deepEqual(titles(await reloaded(crashed)), [])
    await eventually(async () => (await crashed.list('')).every((key) => key.endsWith('/removed')))
  }
})

test('a tab that opens during an import neither lists it early nor purges it', async () => {
  const slow = hang()
  const storage = hangIn(new InMemoryStorage(), 'write', slow.stuck, (key) => key.endsWith('/activity'))
  const imported = tab({ storage }).threads.import(SAMPLE)
  await slow.reached
  const other = await reloaded(storage)
  assert.deepEqual(titles(other), [])
  await slow.release()
  assert.deepEqual(screen(await storeOf(other, await imported)), SHOWN)
})
