import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryStorage as StrandsStorage } from '@strands-agents/sdk/storage'
import { IndexedDbStorage, InMemoryStorage } from 'belay-agents/storage'
import { exercise } from '../../test-support/storage-contract.js'

test('InMemoryStorage answers as that of Strands does', async () => {
  assert.deepEqual(await exercise(new InMemoryStorage()), await exercise(new StrandsStorage()))
})

test('search ranks as in Strands, and clear empties the storage', async () => {
  async function search(storage) {
    const texts = { a: 'red', b: 'a RED fox', 'notes/red-1': 'The fox, fox; jumps 12' }
    for (const [key, text] of Object.entries(texts)) await storage.write(key, new TextEncoder().encode(text))
    const found = await Promise.all(['red fox', 'fox fox', 'jump', '12', ''].map((query) => storage.search(query)))
    found.push(await storage.namespace('notes').search('fox'))
    storage.clear()
    return [found, await storage.list('')]
  }
  assert.deepEqual(await search(new InMemoryStorage()), await search(new StrandsStorage()))
})

test('text in place of bytes is refused, and the old value stays', async () => {
  const storage = new InMemoryStorage()
  await storage.write('key', Buffer.from('a'))
  await assert.rejects(storage.write('key', 'secret'), {
    name: 'StorageError',
    message: 'The value for "key" must be a Uint8Array, but got a string',
  })
  assert.deepEqual(await storage.read('key'), Uint8Array.of(97))
})

test('options are checked', () => {
  assert.throws(() => new InMemoryStorage({}), /"searchStrategy" must be a SearchStrategy/)
  assert.throws(() => new IndexedDbStorage({ name: '' }), /"name" must be a non-blank string/)
})

test('IndexedDbStorage can be made on a server, and says what is missing when used there', async () => {
  await assert.rejects(new IndexedDbStorage().read('key'), { name: 'StorageError', message: /is not available here/ })
})

test('slashes around a namespace make no difference to its keys', async () => {
  const storage = new InMemoryStorage()
  await storage.write('ann/notes', new Uint8Array())
  for (const prefix of ['ann', '/ann', 'ann//']) assert.deepEqual(await storage.namespace(prefix).list(''), ['notes'])
})
