import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryStorage } from 'belay-agents/storage'
import { KeywordSearchStrategy } from 'belay-agents/storage/search'
import { FileMemoryStore } from 'belay-agents/vended-memory-stores/file-memory-store'
import { TestMemoryStore } from 'belay-agents/vended-memory-stores/test-memory-store'
import { contents } from '../../test-support/memory.js'
import { put, storageWith } from '../../test-support/storage.js'

const FOUND_BY = {
  'Aime le Café crème': ['cafe', 'CRÈME', 'cre\u0300me', 'ｃａｆｅ'],
  'Wohnt in der Hauptstraße': ['HAUPTSTRASSE'],
  'Łódź, Tromsø, İstanbul, Đà Nẵng': ['lodz', 'tromso', 'istanbul', 'da', 'nang'],
  'Ο ΔΡΌΜΟΣ и Ёлка': ['δρομος', 'елка'],
  私は東京でラーメンを食べます: ['東京', 'ﾗｰﾒﾝ', 'ラーメンが好き'],
  用户养了一只猫: ['猫', '用户是谁？'],
  '서울에서 살아요': ['서울'],
  ฉันชอบกินข้าวผัด: ['ข้าวผัด'],
  'يُحِبُّ القَهْوَة': ['القهوة'],
  'मुझे चाय पसंद है।': ['चाय', 'है'],
  '\ufeffnul\0and half\ud83d a pair🙂emoji': ['nul', 'half', 'emoji'],
}

for (const Store of [FileMemoryStore, TestMemoryStore]) {
  const storeOf = async (texts, storage = new InMemoryStorage(), name = 'me') => {
    const store = new Store({ name, storage })
    await Promise.all(texts.map((text) => store.add(text)))
    return store
  }

  test(`${Store.name} finds words in any script, however they are typed`, async () => {
    const store = await storeOf(Object.keys(FOUND_BY))
    for (const [text, queries] of Object.entries(FOUND_BY)) {
      for (const query of queries) {
        const found = contents(await store.search(query))
        assert.deepEqual(
          found.map((each) => each.includes(text.slice(1, 4))),
          [true],
          query,
        )
      }
    }
    for (const query of ['', '?!', 'caf', 'absent']) assert.deepEqual(await store.search(query), [])
  })

  test(`${Store.name} ranks a rare word over common ones, and a short entry over a long one`, async () => {
    const long = 'Oboe lessons were once given on many a rainy afternoon'
    const store = await storeOf([
      'The user swims',
      'The user runs',
      'The user reads',
      'The user cooks',
      long,
      'Plays oboe',
    ])
    assert.deepEqual(contents(await store.search('user oboe', { maxSearchResults: 2 })), ['Plays oboe', long])
  })

  test(`${Store.name} leaves alone the sessions that share its namespace`, async () => {
    const storage = new InMemoryStorage().namespace('user')
    const key = 'one/scopes/agent/agent/snapshots/snapshot_latest.json'
    await put(storage, key, { version: 2, content: 'tea' })
    const store = await storeOf(['Green tea'], storage)
    assert.deepEqual(contents(await store.search('tea')), ['Green tea'])
    await store.delete(key)
    await store.clear()
    assert.deepEqual(await storage.list('one/'), [key])
  })

  test(`${Store.name} lists, deletes and clears, and another store object sees it`, async () => {
    const storage = new InMemoryStorage()
    const [first, second] = await Promise.all([storeOf(['Green tea'], storage), storeOf(['Black tea'], storage)])
    const inner = await storeOf(['Secret tea'], storage, 'me/other')
    assert.equal((await second.search('tea')).length, 2)
    await first.delete((await first.list()).find(({ content }) => content === 'Green tea').id)
    assert.deepEqual(contents(await second.search('tea')), ['Black tea'])
    assert.doesNotMatch((await storage.list('')).join(), /green/i)
    await first.clear()
    assert.deepEqual([await second.list(), contents(await inner.list())], [[], ['Secret tea']])
    await assert.rejects(first.add(' '), /must be text/)
  })
}

test('a file gains only what it lacks, and facts whose names collide are both kept', async () => {
  const storage = new InMemoryStorage()
  const add = (text) => new FileMemoryStore({ name: 'me', storage }).add(text)
  await Promise.all(
    ['# Café\n- tea', '\ufeff# café\r\n- tea\r\n- rice\r\n', '# Café\n- rice', 'Likes C++', 'Likes C#', 'Likes C#'].map(
      add,
    ),
  )
  assert.deepEqual(await new FileMemoryStore({ name: 'me', storage }).list(), [
    { id: 'café.md', content: '# Café\n- tea\n- rice' },
    { id: 'likes-c.md', content: 'Likes C++\nLikes C#' },
  ])
})

test("a storage's own search is used, and what it still has of a deleted file is not", async () => {
  const indexed = []
  const strategy = {
    index: async (_, key) => indexed.push(key),
    search: async () => indexed.map((key) => ({ key, score: 9 })),
  }
  const store = new FileMemoryStore({ name: 'me', storage: new InMemoryStorage(strategy) })
  await store.add('Tea')
  await store.delete(await store.add('Rice'))
  assert.deepEqual(await store.search('drink'), [{ content: 'Tea', metadata: { path: 'tea.md', score: 9 } }])
})

test('the keyword strategy follows a storage as it changes', async () => {
  const storage = new InMemoryStorage(KeywordSearchStrategy)
  const keys = async (query) => (await storage.search(query)).map(({ key }) => key)
  await put(storage, 'a', 'thé vert')
  await put(storage, 'notes/b', 'thé')
  assert.deepEqual([await keys('vert the'), await keys('notes')], [['a', 'notes/b'], ['notes/b']])
  await put(storage, 'a', 'rice')
  await storage.delete('notes/b')
  assert.deepEqual([await keys('the'), await keys('rice')], [[], ['a']])
})

test('a damaged entry is passed over, and one from a later release is refused', async () => {
  const storage = await storageWith({
    'test-memory/me/a.json': { version: 1, id: 'a', content: 'Tea', createdAt: 1 },
    'test-memory/me/b.json': '{"vers',
  })
  const store = new TestMemoryStore({ name: 'me', storage })
  assert.deepEqual(await store.list(), [{ id: 'a', content: 'Tea' }])
  await put(storage, 'test-memory/me/c.json', { version: 2 })
  await assert.rejects(store.list(), /newer version/)
})
