// node fuzz/seed.js <folder>: writes a first corpus for each fuzz target. Keep the folder out of the repository, since
// it holds the recordings of real providers where those are present.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { EventStreamCodec } from '@smithy/eventstream-codec'
import { filesIn } from '../scripts/lib/files.js'
import { root } from '../scripts/lib/shell.js'
import * as anthropic from '../test-support/providers/anthropic-fixtures.js'
import { PROTOCOLS } from '../test-support/providers/protocols.js'
import { readRecording, recordedEvents, recordingNames } from '../test-support/providers/recordings.js'

// The conventions of an input are those of tests/properties/invariants.rs.
const VARIANTS = { defaults: '0', unstreamed: '2', options: '3' }
const NEXT_BODY = '\x1e'

const SOURCES = { chat: 'openai/chat', responses: 'openai/responses' }
const WORK = {
  reasoning: { text: 'Hm', signature: 'c2ln' },
  deltas: ['Tromsø ', '😀'],
  calls: [{ name: 'weather', input: { city: 'Oslo' } }, { name: 'clock' }],
}

const [folder] = process.argv.slice(2)
if (!folder) throw new Error('Name the folder to write to: node fuzz/seed.js <folder>')

const codec = new EventStreamCodec((bytes) => Buffer.from(bytes).toString(), Buffer.from)

for (const protocol of Object.values(PROTOCOLS).filter(({ wraps }) => !wraps)) {
  const replies = [...written(protocol), ...recorded(protocol)]
  const samples = [...replies, ...fromUnitTests(protocol)].map((frames) => frames.map(asText).join(''))
  const inputs = samples.flatMap((sample) => [VARIANTS.defaults + sample, VARIANTS.options + sample])
  if (protocol.name === 'bedrock') {
    inputs.push(...unitTestJson(protocol).map((json) => VARIANTS.unstreamed + JSON.stringify(json)))
    const streams = [...replies, ...replies[0].map((frame) => [frame])].map((frames) => Buffer.concat(frames))
    save('event_stream', streams)
  }
  save(protocol.name, inputs)
}

save('partial_json', [JSON.stringify(WORK), JSON.stringify(WORK.calls, null, 2)])
save('prompt_api', [JSON.stringify({ answer: WORK.deltas.join('') }), JSON.stringify({ tool: 'work', input: WORK })])
save('gguf', [readFileSync(join(root, 'tests/local/wllama/tiny.gguf'))])
save('page_text', ['open-sesame\nhttps://shop.example/a#/b?c=\n- link "Pay" [ref=e1] 4242-4242-4242-4242'])

function save(target, inputs) {
  mkdirSync(join(folder, target), { recursive: true })
  for (const [index, input] of inputs.entries()) writeFileSync(join(folder, target, `seed-${index}`), input)
  console.log(`${target}: ${inputs.length} inputs`)
}

function written({ name, wire, streamErrors }) {
  const short = wire.textReply('Hi')
  const replies = [wire.reply(WORK), short, ...Object.values(streamErrors).map((error) => [short[0], error])]
  if (name === 'anthropic') {
    const paused = anthropic.message(anthropic.PAUSED, { stop_reason: 'pause_turn' })
    replies.push([...paused, NEXT_BODY, ...anthropic.message([anthropic.block(anthropic.SEARCH_RESULT)])])
  }
  if (name === 'google') {
    const paused = wire.chunk([{ text: 'So' }], { finishReason: 'CONTINUATION', continuationToken: 'more' })
    replies.push([paused, NEXT_BODY, ...short])
  }
  return replies
}

function recorded({ name, recordings, wire }) {
  const frameOf = (event) => (name === 'bedrock' ? wire.event(...Object.entries(event)[0]) : wire.event(event))
  return recordingNames(recordings).map((file) =>
    file.endsWith('.sse') ? [readRecording(recordings, file)] : recordedEvents(recordings, file).map(frameOf),
  )
}

/** The unit tests know the rare events. Each goes into the middle of a short reply. */
function fromUnitTests(protocol) {
  const { name, wire } = protocol
  const [first, ...rest] = wire.textReply('Hi')
  const bedrockEvent = (json) => wire.event(json.delta ? 'contentBlockDelta' : 'metadata', json)
  return unitTestJson(protocol).map((json) => [first, (name === 'bedrock' ? bedrockEvent : wire.event)(json), ...rest])
}

/** The objects in the raw strings of a provider's Rust tests. */
function unitTestJson({ name }) {
  const sources = join(root, 'src/providers', SOURCES[name] ?? name)
  const files = filesIn(sources).filter((file) => file.includes('tests') && !file.includes('request'))
  const strings = files.flatMap(
    (file) => readFileSync(join(sources, file), 'utf8').match(/(?<=r#")\{.*?(?="#)/gs) ?? [],
  )
  return [...new Set(strings)].flatMap((text) => {
    try {
      return JSON.parse(text)
    } catch {
      return [] // A format string, or JSON that is broken on purpose.
    }
  })
}

function asText(frame) {
  if (typeof frame === 'string') return frame
  const { headers, body } = codec.decode(frame)
  const name = headers[':event-type'] ?? headers[':exception-type']
  return `${headers[':message-type'].value} ${name.value} ${Buffer.from(body)}\n`
}
