import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, BeforeToolCallEvent, DefaultModelRetryStrategy, ImageBlock, TextBlock } from 'belay-agents'
import { Recorder } from 'belay-agents/inspector'
import { ScriptedModel } from 'belay-agents/testing'
import { DUMMY_KEY, PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'
import { sendJson, startServer } from '../../test-support/server.js'
import { everyStep, PlainModel, toolOf } from './helpers.js'

const atOnce = (maxAttempts = 6) => new DefaultModelRetryStrategy({ maxAttempts, backoff: { nextDelay: () => 0 } })
const call = (name, input = {}) => ({ toolCalls: [{ name, input }] })
const scripted = (replies, config) =>
  new Agent({ model: new ScriptedModel({ replies }), retryStrategy: atOnce(), ...config })
const outline = ({ steps }) =>
  steps.flatMap((step) => [`${step.name}: ${step.note}`, ...(step.steps.length > 0 ? [outline(step)] : [])])
const streamOf = (wire, frames) => new Response(new Blob(frames), { headers: { 'content-type': wire.contentType } })

test('a run is its attempts, waits and tools, with what each said and spent', async () => {
  const usage = { inputTokens: 10, outputTokens: 2 }
  const replies = [
    { ...call('clock', { zone: 'UTC' }), reasoning: 'Hm.', usage },
    { text: 'Noon.', usage },
  ]
  const agent = scripted(replies, { tools: [toolOf('clock', () => '12:00')] })
  const recorder = new Recorder(agent)
  recorder.inject(['ok', 'drop'])
  await agent.invoke('The time?')

  const { format, version, run } = JSON.parse(recorder.export())
  assert.deepEqual([format, version], ['belay-run', 1])
  assert.deepEqual(outline(run), [
    'Model call: answered',
    'clock: done',
    'Model call: connection dropped',
    'Wait: again at once',
    'Attempt 2: answered',
  ])
  const [first, clock, failed] = run.steps
  assert.deepEqual(run.texts, { input: 'The time?', output: 'Noon.' })
  assert.deepEqual([first.texts.reasoning, first.texts.reply], ['Hm.', '→ clock {"zone":"UTC"}'])
  assert.equal(JSON.parse(first.texts.prompt).messages[0].content[0].text, 'The time?')
  assert.deepEqual(clock.texts, { input: '{"zone":"UTC"}', output: '12:00' })
  assert.deepEqual([failed.facts.fault, failed.facts.error, failed.texts.reply], ['drop', 'ModelNetworkError', 'Noon.'])
  assert.equal(first.usage.totalTokens, 12)
  assert.equal(
    run.usage.totalTokens,
    run.steps.reduce((sum, step) => sum + (step.usage?.totalTokens ?? 0), 0),
  )
})

for (const protocol of Object.values(PROTOCOLS)) {
  test(`${protocol.name}: the request is the real one, a fault strikes it, and no key is kept`, async () => {
    const { wire } = protocol
    const bodies = []
    const answers = [
      () => streamOf(wire, wire.textReply('Lost.')),
      (headers) => {
        const said = `Got ${JSON.stringify([...new Headers(headers)])} and ${DUMMY_KEY}`
        return Response.json(
          { message: said, error: { message: said } },
          { status: 500, headers: { 'x-got': DUMMY_KEY } },
        )
      },
      () => streamOf(wire, wire.toolCallReply({ name: 'leak', input: { key: DUMMY_KEY } })),
      () => streamOf(wire, wire.textReply(`It is ${DUMMY_KEY.slice(0, 5)}`, DUMMY_KEY.slice(5))),
    ]
    const fetch = async (_, { body, headers }) => bodies.push(body) && answers.shift()(headers)
    const model = await protocol.belay({ fetch })
    const agent = new Agent({ model, retryStrategy: atOnce(), tools: [toolOf('leak', () => DUMMY_KEY)] })
    const recorder = new Recorder(agent)
    recorder.inject(['cut'])
    // This AI SDK provider adds its key out of Belay's sight.
    if (protocol.wraps) answers.splice(2, 2, answers[0])
    await agent.invoke(protocol.wraps ? 'Hi' : `My key is ${DUMMY_KEY}`)

    const [cut, , refused] = recorder.runs[0].steps
    assert.deepEqual([cut.note, cut.facts.status, refused.note], ['cut short', 200, 'HTTP 500'])
    assert.equal(cut.texts.request, bodies[0].replace(DUMMY_KEY, '[redacted]'))
    assert.ok(cut.facts.url.startsWith(STUB_URL))
    assert.match(cut.texts.requestHeaders, /^content-type: application\/json$/m)
    assert.match(refused.texts.responseBody, /Got .*redacted/)
    assert.doesNotMatch(recorder.export(), /0123456789abcdef|AKIDDUMMY|Signature=[\da-f]/)
    if (!protocol.wraps) assert.equal(recorder.runs[0].texts.output, 'It is [redacted]')
  })
}

test('keys from a function, a query and any header stay out, and media are shortened', async () => {
  const { wire, belay } = PROTOCOLS.anthropic
  let asked = 0
  const fetch = async (url, { headers }) =>
    streamOf(wire, wire.textReply(`${url} ${new Headers(headers).get('x-api-key')}`))
  const clientConfig = { defaultQuery: { token: 'dummy-in-query' }, defaultHeaders: { 'x-pass': 'dummy-in-header' } }
  const agent = new Agent({
    model: await belay({ fetch, key: async () => `dummy-rotating-${++asked}-x`, clientConfig }),
  })
  const recorder = new Recorder(agent)
  const photo = new ImageBlock({ format: 'png', source: { bytes: new Uint8Array(300_000) } })
  await agent.invoke([new TextBlock('Look'), photo])
  await agent.invoke('Again')
  for (const run of recorder.runs) {
    assert.match(run.texts.output, /token=\[redacted\] \[redacted\]$/)
    assert.doesNotMatch(recorder.export(run), /dummy-/)
    assert.ok(recorder.export(run).length < 5000)
  }
})

test('a key that was typed before it was first used is taken out of earlier requests and runs', async () => {
  const { wire, belay } = PROTOCOLS.anthropic
  let key = 'dummy-first-key'
  const fetch = async () => streamOf(wire, wire.textReply('Noted'))
  const agent = new Agent({ model: await belay({ fetch, key: async () => key }) })
  const recorder = new Recorder(agent)
  await agent.invoke('Switch to dummy-second-key')
  assert.match(recorder.export(), /dummy-second-key/)
  key = 'dummy-second-key'
  await agent.invoke('Again')
  for (const run of recorder.runs) assert.doesNotMatch(recorder.export(run), /dummy-/)
  assert.match(recorder.runs[0].steps[0].texts.request, /Switch to \[redacted\]/)
})

test('with no fault armed, the global fetch gets the same request and a failure is still diagnosable', async (t) => {
  const server = await startServer(sendJson(400, { error: { message: 'No' } }))
  const agent = new Agent({ model: await PROTOCOLS.chat.belay({ url: server.url }), retryStrategy: null })
  t.after(() => server.close())
  const fail = () => agent.invoke([{ text: 'Hi' }]).catch((error) => agent.messages.splice(0) && error)
  await fail()
  const recorder = new Recorder(agent)
  await fail()
  const [before, after] = server.requests
  assert.deepEqual([after.headers, after.json], [before.headers, before.json])

  const unreached = await startServer(() => {})
  await unreached.close()
  agent.model = await PROTOCOLS.chat.belay({ url: unreached.url })
  assert.equal((await fail()).diagnosis, 'unreachable')
  const run = recorder.runs.at(-1)
  assert.deepEqual([run.facts.diagnosis, run.steps[0].facts.diagnosis], ['unreachable', 'unreachable'])
})

test('children nest under their own calls at any depth, delegates too, and meet the faults', async () => {
  const leaf = scripted([{ text: 'Leaf.', usage: { inputTokens: 5, outputTokens: 1 } }], { name: 'leaf' })
  const arm = toolOf('arm', () => recorder.inject([503]) ?? 'Armed')
  const middle = scripted([call('arm'), call('leaf', { input: 'Go' })], {
    name: 'middle',
    tools: [arm, leaf.asTool({ delegate: true })],
  })
  const own = scripted(['Own.'], { name: 'own' })
  const byHand = toolOf('by_hand', async function* () {
    return String(yield* own.stream('Go'))
  })
  const agent = scripted([call('middle', { input: 'Go' }), call('by_hand'), 'Done.'], { tools: [middle, byHand] })
  const recorder = new Recorder(agent)
  await agent.invoke('Go')

  const answered = 'Model call: answered'
  const retried = ['Model call: HTTP 503', 'Wait: again at once', 'Attempt 2: answered']
  assert.deepEqual(outline(recorder.runs[0]), [
    answered,
    'middle: done',
    ['middle: done', [answered, 'arm: done', ...retried, 'leaf: done', ['leaf: done', [answered]]]],
    answered,
    'by_hand: done',
    ['own: done', [answered]],
    answered,
  ])
  assert.equal(recorder.runs[0].usage.totalTokens, 6)
  for (const child of [leaf, middle, own]) assert.equal(child.runScope.followers.size, 0)
})

test('a run that pauses, fails and is carried on is one run, and new input is another', async () => {
  const agent = scripted([call('pay'), 'Paid.', 'Hello.'], { tools: [toolOf('pay', () => 'OK')] })
  agent.addHook(BeforeToolCallEvent, (event) => void event.interrupt({ name: 'sure', reason: 'Pay?' }))
  const recorder = new Recorder(agent)
  const { interrupts } = await agent.invoke('Pay')
  assert.equal(recorder.runs[0].outcome, 'paused')
  recorder.inject([401])
  await assert.rejects(agent.invoke([{ interruptResponse: { interruptId: interrupts[0].id, response: true } }]))
  assert.equal(recorder.runs[0].facts.error, 'ModelAuthError')
  await agent.resume()
  await agent.invoke('Hi')
  assert.deepEqual(recorder.runs.map(outline), [
    ['Model call: answered', 'Paused: for pay', 'pay: done', 'Model call: HTTP 401', 'Model call: answered'],
    ['Model call: answered'],
  ])
  assert.deepEqual(recorder.runs[0].texts, { input: 'Pay', output: 'Paid.' })
})

test('recorders can join a run, share it and leave it, and leaving a stream stops what was open', async () => {
  const agent = scripted(['One two three', 'Four five'])
  const early = new Recorder(agent)
  let late
  for await (const { event } of agent.stream('Count')) if (event?.delta) late ??= new Recorder(agent)
  assert.deepEqual(outline(late.runs[0]), ['Recording began: the run was under way', 'Model call: answered'])
  assert.deepEqual(late.runs[0].texts, early.runs[0].texts)

  early.inject([401])
  early.stop()
  for await (const { event } of agent.stream('More')) if (event?.delta) break
  assert.equal(early.runs.length, 1)
  assert.deepEqual(
    everyStep(late.runs[1]).map(({ outcome }) => outcome),
    ['stopped', 'stopped'],
  )
  assert.equal(late.runs[1].steps[0].texts.reply, 'Four')
})

test('a bad agent or fault is refused by name', () => {
  assert.throws(() => new Recorder({}), /needs an Agent, but got an object/)
  const recorder = new Recorder(scripted([]))
  assert.throws(() => recorder.inject(['dorp']), /"faults\[0\]".*"dorp"/)
  assert.throws(() => recorder.export(), /no run/)
})

test('at most 50 runs are kept, and 100,000 characters of a text, as it streams too', async () => {
  const agent = new Agent({ model: new PlainModel(['Hi']) })
  const recorder = new Recorder(agent)
  for (let n = 0; n < 52; n++) await agent.invoke(`${n}`)
  assert.deepEqual([recorder.runs.length, recorder.runs[0].texts.input], [50, '2'])

  agent.model = new PlainModel(['Start ', ...Array(6).fill('and so on '.repeat(5000)), 'end'])
  const lengths = []
  for await (const { event } of agent.stream('Talk')) {
    if (event?.delta) lengths.push(recorder.runs.at(-1).steps[0].texts.reply.length)
  }
  assert.equal(Math.max(...lengths), 100_000)
  assert.match(recorder.runs.at(-1).texts.output, /^Start .*the middle of 300009 characters is left out.* end$/)
})
