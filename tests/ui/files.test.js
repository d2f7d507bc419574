import assert from 'node:assert/strict'
import { test } from 'node:test'
import { InMemoryStorage } from 'belay-agents/storage'
import { AttachmentError } from 'belay-agents/ui'
import { countingTool, heard, idOf, loaded, screen, scripted, sessionIn, until } from './support.js'

const DOT = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const table = () => new File(['a,b\n1,2\n'], 'table.csv', { type: 'application/vnd.ms-excel' })

/** A file that cannot be read before `release()`. */
function slowFile() {
  const file = table()
  const released = new Promise((resolve) => (file.release = resolve))
  return Object.assign(file, { arrayBuffer: () => released.then(() => table().arrayBuffer()), slice: () => file })
}

test('send and edit take files among texts and blocks, and an image has a URL, also after a reload', async () => {
  const storage = new InMemoryStorage()
  const { store, model } = scripted(() => 'Seen', sessionIn(storage))
  await store.send(table())
  await store.edit(idOf(store, '<documentBlock>'), [
    'Look',
    new File([Buffer.from(DOT, 'base64')], 'dot'),
    ' ',
    { text: 'here' },
  ])
  assert.deepEqual(model.calls.map(heard), [['table.csv()'], ['Look <imageBlock> here']])
  for (const { messages } of [store.getSnapshot(), await loaded(scripted([], sessionIn(storage)).store)]) {
    assert.equal(messages[0].parts[1].url, `data:image/png;base64,${DOT}`)
  }
})

test("a form's file input with nothing chosen is no file", async () => {
  const { store, model } = scripted(() => 'Seen')
  // What a browser's FormData has for it.
  const none = new File([], '', { type: 'application/octet-stream' })
  await store.send(['', none])
  await store.send(['Hello', none])
  assert.deepEqual(model.calls.map(heard), [['Hello']])
  for (const empty of [new File([], 'notes.txt'), new Blob([])]) {
    await assert.rejects(store.send(['Hello', empty]), { reason: 'empty' })
  }
})

test('a file that cannot be sent is refused by name, and changes nothing', async () => {
  const { store, model } = scripted(() => 'Seen')
  const before = await loaded(store)
  const refused = { unsupported: new Uint8Array([0x7f, 0x45, 0x4c, 0x46, 0, 0, 0xff]), tooLarge: 'x'.repeat(5e6) }
  for (const [reason, content] of Object.entries(refused)) {
    for (const act of [store.send, store.steer, store.queue]) {
      const error = await act(['My words', table(), new File([content], 'second')]).catch((thrown) => thrown)
      assert.deepEqual([error instanceof AttachmentError, error.fileName, error.reason], [true, 'second', reason])
    }
  }
  assert.deepEqual([store.getSnapshot() === before, model.calls], [true, []])
  await store.send(['My words', table()])
  assert.equal(model.calls.length, 1)
})

test('while a file is read, a second send is refused and later input stays behind it', async () => {
  const work = countingTool('work', { held: true })
  const { store, model } = scripted([{ toolCalls: [{ name: 'work' }] }, 'A', 'B', 'C'], { tools: [work.tool] })
  const [first, second] = [slowFile(), slowFile()]
  const acts = [store.send(['one', first]), store.queue(['two', second]), store.queue('three')]
  await assert.rejects(store.send(['one', first]), { name: 'ConcurrentInvocationError' })
  second.release()
  await new Promise(setImmediate)
  first.release()
  await until(store, ({ queued }) => queued.length === 2)
  work.release()
  await Promise.all(acts)
  assert.deepEqual(
    heard(model.calls.at(-1)).filter((words) => /^(one|two|three)/.test(words)),
    ['one table.csv()', 'two table.csv()', 'three'],
  )
})

test('a stop while a file is read keeps the message, and sends nothing', async () => {
  const { store, model } = scripted(() => 'Seen')
  const file = slowFile()
  const sent = store.send(['Look', file])
  await store.stop()
  file.release()
  await sent
  assert.match(screen(store)[0], /^user.*: Look \| <documentBlock>$/)
  assert.deepEqual(model.calls, [])
})
