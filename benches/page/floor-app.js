// The least that a hand-written reader does: fetch, split, JSON.parse. It checks nothing and signs nothing.
import { TOOL } from './tool.js'

const READERS = {
  bedrock: {
    split: splitFrames,
    text: (event) => event.delta?.text,
    input: (event) => event.delta?.toolUse?.input,
  },
  chat: {
    text: (event) => event.choices[0]?.delta.content,
    input: (event) => event.choices[0]?.delta.tool_calls?.[0].function.arguments,
  },
  responses: {
    text: (event) => event.type === 'response.output_text.delta' && event.delta,
    input: (event) => event.type === 'response.function_call_arguments.delta' && event.delta,
  },
  anthropic: {
    text: (event) => event.delta?.text,
    input: (event) => event.delta?.partial_json,
  },
  google: {
    text: (event) => event.candidates[0].content.parts[0].text,
    input(event) {
      const call = event.candidates[0].content.parts[0].functionCall
      return call?.partialArgs?.[0].stringValue ?? call?.args?.text
    },
    finish: (text) => ({ text }),
  },
}

export function prepare(_sdk, { protocol, url, history, onText, onToolInput }) {
  const { split = splitServerSentEvents, text, input, finish = JSON.parse } = READERS[protocol]
  const messages = history.map(({ role, text }) => ({ role, content: [{ text }] }))
  async function turn(content) {
    messages.push({ role: 'user', content })
    let toolInput = ''
    const feed = split((event) => {
      onText(text(event))
      toolInput += input(event) || ''
    })
    const body = JSON.stringify({ messages, tools: [TOOL] })
    // With these headers the request is preflighted, as an SDK's is.
    const headers = { authorization: 'Bearer dummy-key', 'content-type': 'application/json' }
    const reader = (await fetch(url, { method: 'POST', headers, body })).body.getReader()
    for (let read = await reader.read(); !read.done; read = await reader.read()) feed(read.value)
    messages.push({ role: 'assistant', content: [{ text: toolInput || 'Done.' }] })
    if (toolInput) await turn([{ text: await onToolInput(finish(toolInput)) }])
  }
  return (prompt, bytes) => turn([{ text: prompt }, ...(bytes ? [{ image: bytes.toBase64() }] : [])])
}

function splitServerSentEvents(onEvent) {
  const decoder = new TextDecoder()
  let rest = ''
  return (bytes) => {
    const lines = (rest + decoder.decode(bytes, { stream: true })).split('\n')
    rest = lines.pop()
    for (const line of lines) if (line.startsWith('data: {')) onEvent(JSON.parse(line.slice(6)))
  }
}

function splitFrames(onEvent) {
  const [PRELUDE, CHECKSUM] = [12, 4]
  const decoder = new TextDecoder()
  let rest = new Uint8Array()
  return (bytes) => {
    const buffer = new Uint8Array(rest.length + bytes.length)
    buffer.set(rest)
    buffer.set(bytes, rest.length)
    const view = new DataView(buffer.buffer)
    let start = 0
    while (start + PRELUDE <= buffer.length) {
      const end = start + view.getUint32(start)
      if (end > buffer.length) break
      const payload = buffer.subarray(start + PRELUDE + view.getUint32(start + 4), end - CHECKSUM)
      onEvent(JSON.parse(decoder.decode(payload)))
      start = end
    }
    rest = buffer.subarray(start)
  }
}
