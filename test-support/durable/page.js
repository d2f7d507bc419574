// The page of site.js.
import { IndexedDbStorage } from 'belay-agents/storage'
import { carryOn, tripAgent } from './trip.js'

/** Synchronous, so that the server has heard of a thing before the page can die. */
function tell(path, body) {
  const request = new XMLHttpRequest()
  request.open('POST', path, false)
  request.send(JSON.stringify(body))
}

async function run({ sessionId, cutAt }) {
  let isCut = false
  const note = (text) => isCut || tell('/note', text)
  const storage = new IndexedDbStorage()
  const write = storage.write.bind(storage)
  let writes = 0
  storage.write = (key, data) => {
    if (writes++ !== cutAt) return write(key, data)
    note('cut')
    isCut = true
    tell('/report', {})
    location.reload()
    return new Promise(() => {})
  }
  // Until the cut, `book` outlasts `search`, so that each result is a write of its own.
  const searched = Promise.withResolvers()
  const work = (name) => name === 'book' && cutAt !== undefined && searched.promise
  const agent = tripAgent({ storage, sessionId, note, work })
  return carryOn(agent, (text) => {
    note(text)
    if (text === 'saw search ok') searched.resolve()
  })
}

while (true) {
  const job = await (await fetch('/ready', { method: 'POST', body: '{}' })).json()
  const report = await run(job).then(
    (outcome) => ({ outcome }),
    (error) => ({ error: `${error}\n${error.stack}` }),
  )
  tell('/report', report)
}
