// Runs in a fresh page: one subject reads one reply.
import { PROTOCOLS } from './protocols.js'

/** The clock runs from the request to the end of the reply. Imports and constructors come before it. */
export async function takeSample({ sdk, protocol, url, replayBytes }) {
  if (replayBytes) await replayFromMemory(url, replayBytes)
  const read = sdk ? await sdkReader(sdk, PROTOCOLS[protocol], url) : floorReader(PROTOCOLS[protocol], url)

  let text = ''
  let deltas = 0
  const start = performance.now()
  await read((delta) => {
    if (!delta) return
    text += delta
    deltas++
  })
  return { ms: performance.now() - start, text, deltas }
}

function floorReader({ floor }, url) {
  return async (onText) => {
    const feed = floor(onText)
    // With these headers the request is preflighted, as an SDK's is.
    const headers = { authorization: 'Bearer dummy-key', 'content-type': 'application/json' }
    const reader = (await fetch(url, { method: 'POST', headers, body: '{}' })).body.getReader()
    for (let read = await reader.read(); !read.done; read = await reader.read()) feed(read.value)
  }
}

async function sdkReader(sdk, { subpath, createModel }, url) {
  const { Agent } = await import(sdk)
  const agent = new Agent({ model: createModel(await import(`${sdk}/${subpath}`), url), printer: false })
  return async (onText) => {
    for await (const event of agent.stream('Go')) {
      if (event.type === 'modelStreamUpdateEvent') onText(event.event.delta?.text)
    }
  }
}

/** Downloads the reply now, and makes `fetch` hand it over in pieces of exactly this size. */
async function replayFromMemory(url, pieceBytes) {
  const response = await fetch(url, { method: 'POST' })
  const body = new Uint8Array(await response.arrayBuffer())
  const pieces = []
  for (let start = 0; start < body.length; start += pieceBytes) pieces.push(body.slice(start, start + pieceBytes))

  globalThis.fetch = async () => {
    let next = 0
    const pull = (stream) => (next < pieces.length ? stream.enqueue(pieces[next++]) : stream.close())
    return new Response(new ReadableStream({ pull }), { headers: response.headers })
  }
}
