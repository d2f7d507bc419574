// The ways in which gateways open, repeat and close a tool call. Each real call runs once, on its own input.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { VercelModel } from 'belay-agents/models/vercel'
import { z } from 'zod'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { anthropic, bedrock, chat, google, responses } = PROTOCOLS

const X = '{"x":1}'
const Y = '{"x":2}'
const ONCE = [`find${X}`]
const BOTH = [`find${X}`, `find${Y}`]

/** Gives each run of a tool as its name and input. */
async function runsOf(model) {
  const ran = []
  const named = (name) => tool({ name, description: name, callback: (input) => ran.push(name + JSON.stringify(input)) })
  const agent = new Agent({ model, tools: ['find', 'find_all', 'list'].map(named), retryStrategy: null })
  assert.equal(String(await agent.invoke('Go')), 'Done')
  return ran
}

function testWays(protocol, toFrames, ways) {
  for (const [way, [steps, expected]] of Object.entries(ways)) {
    test(way, async () => {
      const fetch = stubFetch(protocol, toFrames(steps), protocol.wire.textReply('Done'))
      assert.deepEqual(await runsOf(await protocol.belay({ fetch })), expected)
      const [reply, answer] = protocol.turns(fetch.requests[1].json).slice(-2)
      const ids = (items) => items.map(({ id }) => id)
      assert.deepEqual(ids(answer.results), ids(reply.calls))
    })
  }
}

/** The arguments of one call, in pieces. */
const PIECES = {
  'repeated whole': [['{"x"', ':1}', '{ "x": 1 }'], ONCE],
  cumulative: [['{', '{"x"', '{"x":1', X, X], ONCE],
  'after a stand-in': [['{}', '{"x"', ':1}'], ONCE],
  'before a stand-in': [[X, '{}'], ONCE],
  'as objects': [[{}, { x: 1 }], ONCE],
  'that only look cumulative': [['{"x":', '{"x":1}', '}'], ['find{"x":{"x":1}}']],
  'with braces in a string': [['{"x":"\\"}', '{}', '"}', '{"x":"\\"}{}"}'], ['find{"x":"\\"}{}"}']],
  'that disagree, which run nothing': [[X, Y], []],
  'that are cut after a stand-in, which run nothing': [['{}', '{"x"'], []],
}
const inPieces = (toSteps) =>
  Object.fromEntries(Object.entries(PIECES).map(([way, [pieces, ran]]) => [`arguments ${way}`, [toSteps(pieces), ran]]))

describe('Chat', () => {
  const { chunk, event, done } = chat.wire
  const _ = undefined
  const at = (index, id, name, text) => chunk({ tool_calls: [{ index, id, function: { name, arguments: text } }] })
  const open = at(0, 'a', 'find', '')
  const finish = chunk({}, 'tool_calls')
  const whole = { id: 'a', function: { name: 'find', arguments: X } }
  testWays(chat, (steps) => [...steps, ...(steps.includes(finish) ? [] : [finish]), done], {
    ...inPieces((pieces) => [open, ...pieces.map((piece) => at(0, _, _, piece))]),
    'arguments under another id': [[open, at(0, 'b', _, X)], ONCE],
    'a new id on each chunk': [[open, ...[...X].map((piece, n) => at(0, `r${n}`, '', piece))], ONCE],
    'a new id and the name on each chunk': [
      [
        open,
        at(0, 'b', 'find', '{"x":'),
        at(0, 'c', 'find', '{"y":1}'),
        at(0, 'd', 'find', '}'),
        at(0, 'e', 'find', ''),
      ],
      ['find{"x":{"y":1}}'],
    ],
    'a new id on each chunk, and no index': [[at(_, 'a', 'find'), at(_, 'b', _, '{"x"'), at(_, 'c', _, ':1}')], ONCE],
    'two calls side by side, with a new id on each chunk': [
      [open, at(1, 'b', 'find'), at(0, 'c', _, '{"x"'), at(1, 'd', _, Y), at(0, 'e', _, ':1}')],
      BOTH,
    ],
    'two calls at one index, with a new id on each chunk': [
      [open, at(0, 'b', _, X), at(0, 'c', 'find'), at(0, 'd', _, Y)],
      BOTH,
    ],
    'a second call at the same index, named late': [
      [at(0, 'a', 'find', X), at(0, 'b', _, Y), at(0, 'b', 'find')],
      BOTH,
    ],
    'two calls under one id and index': [
      [at(0, 'a', 'find', X), at(0, 'a', 'find', '{"x"'), at(0, 'a', 'find', ':2}')],
      BOTH,
    ],
    'two calls with no marks at all': [[at(_, _, 'find', X), at(_, _, 'find', '{"x"'), at(_, _, _, ':2}')], BOTH],
    'two like calls with ids of their own': [
      [at(0, 'a', 'find', X), at(0, 'b', 'find', X)],
      [...ONCE, ...ONCE],
    ],
    'two calls with no arguments': [
      [at(0, 'a', 'list', ''), at(0, 'b', 'list', '')],
      ['list{}', 'list{}'],
    ],
    'a call with no arguments after one with some': [
      [at(0, 'a', 'find', X), at(0, 'b', 'find', '')],
      [...ONCE, 'find{}'],
    ],
    'a head at the wrong index': [[at(0, 'a', 'find', X), at(0, 'b', 'find'), at(1, _, _, Y)], BOTH],
    'the name in pieces': [[at(0, 'a', 'fi'), at(0, _, 'nd'), at(0, _, '_all'), at(0, _, _, X)], [`find_all${X}`]],
    'a name that grows': [[at(0, 'a', 'fi'), at(0, 'a', 'find', X)], ONCE],
    'two names of which one starts the other': [
      [at(0, _, 'find'), at(0, _, 'find_all', X)],
      ['find{}', `find_all${X}`],
    ],
    'a named stand-in, then the named arguments': [[at(0, 'a', 'find', '{}'), at(0, 'a', 'find', X)], ONCE],
    'the whole call again at a new index': [[open, at(1, 'a', 'find', X), at(2, 'a', 'find', X)], ONCE],
    'the whole call again with no id': [[open, at(0, _, _, X), at(0, _, 'find', X)], ONCE],
    'the whole call again after the finish reason': [[open, at(0, _, _, X), finish, at(0, 'a', 'find', X)], ONCE],
    'the call in a message': [[event({ choices: [{ message: { tool_calls: [whole] } }] })], ONCE],
    'the older function_call': [
      [chunk({ function_call: { name: 'find' } }), chunk({ function_call: { arguments: X } })],
      ONCE,
    ],
  })
})

test('input that is sent twice is still unwrapped for a tool whose schema is a union', async () => {
  const inputSchema = z.union([z.object({ x: z.number() }), z.object({ y: z.string() })])
  const ran = []
  const tools = [tool({ name: 'find', description: 'Finds.', inputSchema, callback: (input) => ran.push(input) })]
  const twice = ({ json }) => {
    const [key] = Object.keys(json.tools[0].input_schema.properties)
    return anthropic.wire.toolCallReply({ name: 'find', input: `{"${key}":${X}}`.repeat(2) })
  }
  const fetch = stubFetch(anthropic, twice, anthropic.wire.textReply('Done'))
  await new Agent({ model: await anthropic.belay({ fetch }), tools }).invoke('Go')
  assert.deepEqual(ran, [{ x: 1 }])
})

describe('Responses', () => {
  const item = (n, text) => ({ type: 'function_call', id: `fc${n}`, call_id: `c${n}`, name: 'find', arguments: text })
  const added = (n) => ({ type: 'response.output_item.added', output_index: n, item: item(n, '') })
  const delta = (n, delta) => ({ type: 'response.function_call_arguments.delta', output_index: n, delta })
  const closed = (n, text) => ({ type: 'response.function_call_arguments.done', output_index: n, arguments: text })
  const done = (n, text) => ({ type: 'response.output_item.done', output_index: n, item: item(n, text) })
  const end = (...output) => ({ type: 'response.completed', response: { status: 'completed', output } })
  testWays(responses, (steps) => steps.map(responses.wire.event), {
    'closed only by its arguments': [[added(0), delta(0, '{"x"'), closed(0, X), end()], ONCE],
    'closed with no arguments': [[added(0), closed(0, ''), end()], ['find{}']],
    'closed by its arguments, and in the final response': [[added(0), closed(0, X), end(item(0, X))], ONCE],
    'in the final response under other ids': [[added(0), closed(0, X), end(item(7, X))], ONCE],
    'closed only by the response': [[added(0), delta(0, X), end()], ONCE],
    'named only as its arguments close': [[{ ...closed(0, X), name: 'find', item_id: 'fc0' }, end()], ONCE],
    'a finished item that lacks the arguments': [[added(0), delta(0, X), done(0, ''), end(item(0, ''))], ONCE],
    'each event twice': [
      [added(0), added(0), closed(0, X), closed(0, X), done(0, X), done(0, X), end(item(0, X))],
      ONCE,
    ],
    'two side by side': [[added(0), added(1), delta(1, Y), delta(0, X), closed(0), closed(1), end()], BOTH],
    'two like calls': [
      [added(0), closed(0, X), added(1), closed(1, X), end()],
      [...ONCE, ...ONCE],
    ],
    'only the second finished': [[added(0), added(1), done(1, X), end(item(0, Y), item(1, X))], BOTH],
  })

  test('arguments that nothing closes are a cut', async () => {
    const fetch = stubFetch(responses, [added(0), delta(0, '{"x"'), end()].map(responses.wire.event))
    await assert.rejects(runsOf(await responses.belay({ fetch })), { kind: 'truncated' })
  })
})

/** For the protocols that start, add to and stop numbered blocks. */
const blockWays = (start, add, stop) => ({
  ...inPieces((pieces) => [start(0, 'a'), ...pieces.map((piece) => add(0, piece)), stop(0)]),
  'started again with each chunk': [[start(0, 'a'), add(0, '{"x"'), start(0, 'a'), add(0, ':1}'), stop(0)], ONCE],
  'stopped twice': [[start(0, 'a'), add(0, X), stop(0), stop(0)], ONCE],
  'never stopped': [[start(0, 'a'), add(0, X), start(1, 'b'), add(1, Y)], BOTH],
  'sent twice': [[start(0, 'a'), add(0, X), stop(0), start(1, 'a'), add(1, X), stop(1)], ONCE],
  'two side by side': [
    [start(0, 'a'), start(1, 'b'), add(0, '{"x"'), add(1, Y), add(0, ':1}'), stop(1), stop(0)],
    BOTH,
  ],
  'two at one index': [[start(0, 'a'), add(0, X), start(0, 'b'), add(0, Y), stop(0)], BOTH],
  'two under one id': [[start(0, 'a'), add(0, X), stop(0), start(1, 'a'), add(1, Y), stop(1)], BOTH],
  'two like calls with no id': [
    [start(0), add(0, X), stop(0), start(1), add(1, X), stop(1)],
    [...ONCE, ...ONCE],
  ],
})

describe('Anthropic', () => {
  const { event, reply } = anthropic.wire
  const [first, ...last] = reply({ stopReason: 'tool_use' })
  const start = (index, id, more) => ({
    type: 'content_block_start',
    index,
    content_block: { type: 'tool_use', id, name: 'find', input: {}, ...more },
  })
  const add = (index, partial_json) => ({
    type: 'content_block_delta',
    index,
    delta: { type: 'input_json_delta', partial_json },
  })
  const stop = (index) => ({ type: 'content_block_stop', index })
  testWays(anthropic, (steps) => [first, ...steps.map(event), ...last], {
    ...blockWays(start, add, stop),
    'its input as text in the start': [[start(0, 'a', { input: X }), stop(0)], ONCE],
    'announced, and started again whole': [[start(0, 'a'), start(1, 'a', { input: { x: 1 } }), stop(1)], ONCE],
    'its input under a start with no name': [[start(0, 'a'), start(1, 'b', { name: '' }), add(1, X), stop(1)], ONCE],
  })
})

describe('Bedrock', () => {
  const { event, reply } = bedrock.wire
  const [first, ...last] = reply({ stopReason: 'tool_use' })
  const block = (type, contentBlockIndex, more) => event(`contentBlock${type}`, { contentBlockIndex, ...more })
  const start = (index, toolUseId) => block('Start', index, { start: { toolUse: { toolUseId, name: 'find' } } })
  const add = (index, input) => block('Delta', index, { delta: { toolUse: { input } } })
  testWays(
    bedrock,
    (steps) => [first, ...steps, ...last],
    blockWays(start, add, (index) => block('Stop', index)),
  )
})

describe('Gemini', () => {
  const { chunk } = google.wire
  const toFrames = (calls) => [
    ...calls.map((functionCall) => chunk([{ functionCall }])),
    chunk([], { finishReason: 'STOP' }),
  ]
  const find = (id, more) => ({ id, name: 'find', ...more })
  const piece = (stringValue) => ({ partialArgs: [{ jsonPath: '$.x', stringValue }], willContinue: true })
  const args = { x: 1 }
  testWays(google, toFrames, {
    'sent twice': [[find('a', { args }), find('a', { args })], ONCE],
    'two like calls with no id': [
      [find(undefined, { args }), find(undefined, { args })],
      [...ONCE, ...ONCE],
    ],
    'named with each piece': [[find('a', piece('b')), find('a', piece('c')), {}], ['find{"x":"bc"}']],
    'its arguments whole, after its name': [[find('a', { willContinue: true }), { args }], ONCE],
  })

  test('a call does not run without arguments that came after it had closed', async () => {
    const fetch = stubFetch(google, toFrames([find('a'), { args }]))
    await assert.rejects(runsOf(await google.belay({ fetch })), /without naming it/)
  })
})

describe('VercelModel', () => {
  const begin = { type: 'tool-input-start', id: 'a', toolName: 'find' }
  const add = (delta) => ({ type: 'tool-input-delta', id: 'a', delta })
  const call = (input, toolCallId = 'a') => ({ type: 'tool-call', toolCallId, toolName: 'find', input })
  for (const [way, [parts, expected]] of Object.entries({
    'input as an object': [[call({ x: 1 })], ONCE],
    'input as an object, after its deltas': [[begin, add('{ "x": 1 }'), call({ x: 1 })], ONCE],
    'no input': [[call(undefined)], ['find{}']],
    'input only in its deltas': [[begin, add(X), call('')], ONCE],
    'cumulative deltas': [[begin, add('{"x"'), add(X), call(X)], ONCE],
    'a stand-in': [[begin, add('{}'), call(X)], ONCE],
    'begun twice': [[begin, begin, add(X), call(X)], ONCE],
    'sent twice': [[call(X), call(X)], ONCE],
    'two like calls': [
      [call(X), call(X, 'b')],
      [...ONCE, ...ONCE],
    ],
  })) {
    test(way, async () => {
      const replies = [parts, [{ type: 'text-delta', id: 't', delta: 'Done' }]]
      const finish = { type: 'finish', finishReason: { unified: 'stop' } }
      const doStream = async () => ({ stream: ReadableStream.from([...replies.shift(), finish]) })
      const provider = { specificationVersion: 'v4', provider: 'acme', modelId: 'one', doStream }
      assert.deepEqual(await runsOf(new VercelModel({ provider })), expected)
    })
  }
})
