// What a storage does with a list of calls. It runs in Node and in pages, so that all storages can be compared.

const bytes = (text) => new TextEncoder().encode(text)

/** Gives each call's result, or the name of its error. */
export async function exercise(storage) {
  const results = []
  async function note(label, call) {
    const shown = (value) => (value instanceof Uint8Array ? [...value] : (value ?? null))
    results.push([label, await call().then(shown, (error) => error.name)])
  }

  for (const key of ['/a//b/', 'a/./c', 'ab', 'B', 'é', '😀', ' a ', '', '/', 'a/../b', 'a\\b']) {
    await note(`write ${key}`, () => storage.write(key, bytes(key)))
    await note(`read ${key}`, () => storage.read(key))
  }
  for (const prefix of ['', 'a', 'a/', '/a//', 'z', '..']) await note(`list ${prefix}`, () => storage.list(prefix))

  const buffer = Uint8Array.of(0, 1, 2, 255)
  await storage.write('copy', buffer.subarray(1))
  buffer.fill(9)
  ;(await storage.read('copy')).fill(8)
  await note('a copy', () => storage.read('copy'))
  await storage.write('copy', new Uint8Array())
  await note('overwritten with nothing', () => storage.read('copy'))
  await note('delete', () => storage.delete('/copy'))
  await note('delete again', () => storage.delete('copy'))
  await note('deleted', () => storage.read('copy'))

  const [write, remove] = [(key) => storage.write(key, bytes(key)), (key) => storage.delete(key)]
  await Promise.all([
    write('x/1'),
    write('x/2'),
    remove('x/1'),
    remove('x/3'),
    write('x/3'),
    write('x/4'),
    remove('x/4'),
  ])
  await note('calls made at once keep their order', () => storage.list('x/'))

  const view = storage.namespace('a')
  await view.namespace('deep').write('x', bytes('x'))
  await note('view', () => view.list(''))
  await note('through a view', () => view.read('deep/x'))
  await note('out of a view', () => view.read('../B'))
  await view.delete('b')
  await note('at the end', () => storage.list(''))
  return results
}
