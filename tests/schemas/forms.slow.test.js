// Each schema that a library or an MCP server writes is sent in a form that the provider takes, and means the same.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import Ajv from 'ajv/dist/2020.js'
import { scope, type } from 'arktype'
import { BeforeToolCallEvent } from 'belay-agents'
import * as v from 'valibot'
import { z } from 'zod'
import { warnings } from '../../test-support/logs.js'
import { DONE, MODELS, model, objectsIn, sentAs, stage, toolsIn, watch } from './support.js'

// One for all, emptied before each use: a new one takes long to compile the draft's own schema.
const ajv = new Ajv({ strict: false })

const Shape = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('circle'), radius: z.number() }),
  z.object({ kind: z.literal('square'), side: z.number() }),
])
const CIRCLE = { kind: 'circle', radius: 2 }
const Sum = z.union([z.object({ n: z.number() }), z.object({ add: z.array(z.lazy(() => Sum)) })])
const Leaf = z.object({ n: z.number() }).meta({ id: 'Leaf' })
const TEXT = { type: 'string' }
const holding = (a, rest) => ({ type: 'object', properties: { a }, ...rest })

/** A schema, input that fits it, input that does not, and the member that wraps it, if one has to. */
const CASES = {
  'a discriminated union': [Shape, CIRCLE, { kind: 'circle', side: 2 }, 'value'],
  'a recursive union': [Sum, { add: [{ add: [{ n: 1 }] }] }, { add: [{ value: { n: 1 } }] }, 'value'],
  'a list with definitions': [z.array(Leaf), [{ n: 1 }], [{ n: 'one' }], 'value'],
  'an enum': [z.enum(['on', 'off']), 'on', 'dim', 'value'],
  'a string that looks like JSON': [z.string(), '{"a":1}', 1, 'value'],
  'a nullable object': [z.object({ a: z.string() }).nullable(), null, { a: 1 }, 'value'],
  'a union with a field called value': [z.union([z.object({ value: z.number() }), Leaf]), { value: 1 }, {}, 'value_'],
  'a tuple': [z.tuple([z.string(), z.number()]), ['a', 1], [1, 'a'], 'value'],
  'a tuple in an object': [z.object({ a: z.tuple([z.string(), z.number()]) }), { a: ['a', 1] }, { a: ['a', 1, 1] }],
  'a named object': [Leaf, { n: 1 }, { n: 'one' }],
  'a record': [z.record(z.string(), z.number()), { a: 1 }, { a: 'one' }],
  'anything at all': [{ description: 'Anything.' }, { a: 1 }, 1],
  "Valibot's intersection": [
    toStandardJsonSchema(v.intersect([v.object({ a: v.string() }), v.object({ b: v.tuple([v.number()]) })])),
    { a: 'a', b: [1] },
    { a: 'a' },
    'value',
  ],
  "ArkType's union": [type({ a: 'unknown[]' }).or({ b: ['string'] }), { b: ['b'] }, { b: ['b', 'b'] }, 'value'],
  "ArkType's recursion": [scope({ node: { 'in?': 'node[]' } }).export().node, { in: [{ in: [] }] }, { in: [1] }],
  'properties with no type': [{ properties: { a: TEXT } }, { a: 'a' }, { a: 1 }],
  'an object with no properties': [{ type: 'object' }, {}, []],
  'an array with no items': [holding({ type: ['array', 'null'] }), { a: [1, 'b'] }, { a: 1 }],
  'a choice of required fields': [
    { properties: { a: TEXT, b: { $ref: '#/properties/a' } }, anyOf: [{ required: ['a'] }, { required: ['b'] }] },
    { b: 'b' },
    { b: 1 },
    'value',
  ],
  'not at the root': [holding(TEXT, { not: { required: ['b'] } }), { a: 'a' }, { b: 1 }, 'value'],
  "draft 7's tuple": [
    holding(
      { type: 'array', items: [TEXT, { $ref: '#/properties/a/items/0' }], additionalItems: false },
      { $schema: 'http://json-schema.org/draft-07/schema#' },
    ),
    { a: ['a', 'b'] },
    { a: ['a', 1] },
  ],
  "draft 4's bound": [holding({ type: 'number', minimum: 0, exclusiveMinimum: true }), { a: 1 }, { a: 0 }],
  "draft 3's required": [holding({ ...TEXT, required: true }), { a: 'a' }, {}],
  'null for a keyword': [holding({ ...TEXT, enum: null }, { required: null }), { a: 'a' }, { a: 1 }],
}

/** Checks the rules that providers are known to have, and gives the schema's validator. */
function accept(row, schema) {
  assert.equal(schema.type, 'object')
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'enum', 'not', '$ref']) assert.ok(!(keyword in schema), keyword)
  if (row.isOpenAi) assert.ok(schema.properties)
  if (row.isOpenAi || row.speaks === 'google') {
    const arrays = [...objectsIn(schema)].filter(({ type }) => [type].flat().includes('array'))
    for (const { items } of arrays) assert.equal(items?.constructor, Object)
  }
  // Compiling checks the schema against draft 2020-12, and follows each reference.
  return ajv.removeSchema().compile(schema)
}

for (const row of MODELS) {
  describe(row.name, () => {
    for (const [name, [schema, good, bad, key]] of Object.entries(CASES)) {
      test(name, async () => {
        const wrap = (input) => (key ? { [key]: input } : input)
        const calls = [{ name: 'odd', input: wrap(good) }]
        const { agent, ran, requests } = await stage(row, { odd: schema }, [{ calls }, DONE, DONE])
        const hooked = []
        agent.addHook(BeforeToolCallEvent, ({ toolUse }) => void hooked.push(toolUse.input))
        const { input } = await watch(agent)
        await agent.invoke('Again')

        const fits = accept(row, toolsIn(row, requests[0])[0].schema)
        assert.deepEqual([fits(wrap(good)), fits(wrap(bad))], [true, false])
        assert.deepEqual(
          [...ran, ...hooked, JSON.parse(input), agent.messages[1].content[0].input],
          Array(4).fill(good),
        )
        for (const request of requests.slice(1)) {
          assert.deepEqual(row.turns(request.json)[1].calls[0].input, wrap(good))
          assert.deepEqual(toolsIn(row, request), toolsIn(row, requests[0]))
        }
        assert.deepEqual(warnings(), [])
      })
    }

    test('a schema that is fine is sent byte for byte', async () => {
      const fields = { pattern: { ...TEXT, pattern: '^\\(?=a$' }, items: { default: { type: 'array', not: null } } }
      const schema = { $schema: 'http://json-schema.org/draft-07/schema#', properties: fields, type: 'object' }
      assert.equal(JSON.stringify((await sentAs(row, schema)).schema), JSON.stringify(schema))
    })

    test('a model may leave the wrapper out, or fill it with a string of JSON', async () => {
      const calls = [CIRCLE, { value: JSON.stringify(CIRCLE) }].map((input) => ({ name: 'odd', input }))
      const { agent, ran } = await stage(row, { odd: Shape }, [{ calls }, DONE])
      await agent.invoke('Go')
      assert.deepEqual(ran, [CIRCLE, CIRCLE])
    })

    test('structured output may be a union, in its box or out of it', async () => {
      for (const input of [{ value: CIRCLE }, CIRCLE]) {
        const { agent, requests } = await stage(row, {}, [{ calls: [{ name: 'strands_structured_output', input }] }])
        assert.deepEqual((await agent.invoke('Go', { structuredOutputSchema: Shape })).structuredOutput, CIRCLE)
        assert.ok(accept(row, toolsIn(row, requests[0])[0].schema)({ value: CIRCLE }))
      }
    })

    test("a pattern that OpenAI's kind cannot compile goes into the description", async () => {
      for (const pattern of ['^(?!\\.)[a-z.]+$', '(?<=a)b', '^\\p{L}+$', '(a)\\1']) {
        const field = { ...TEXT, description: 'A name.', pattern }
        const described = { ...TEXT, description: `A name.\npattern: ${pattern}` }
        assert.deepEqual((await sentAs(row, holding(field))).schema.properties.a, row.isOpenAi ? described : field)
      }
    })

    test('a property name that Claude refuses leaves the root', async () => {
      const isClaude = ['anthropic', 'bedrock'].includes(row.speaks)
      for (const name of ['DateSent<', '$filter', 'größe', 'a'.repeat(65)]) {
        const schema = { type: 'object', properties: { [name]: TEXT } }
        const sent = (await sentAs(row, schema)).schema
        assert.deepEqual(isClaude ? sent.properties.value : sent, schema)
      }
    })
  })
}

test("Claude's rule on names holds behind a Chat gateway too", async () => {
  const schema = { type: 'object', properties: { $top: TEXT } }
  const sent = await sentAs(model('chat'), schema, { modelId: 'anthropic/claude-sonnet-4.6' })
  assert.deepEqual(sent.schema.properties, { value: schema })
})

test("OpenAI is told of a record's keys in words", async () => {
  const { schema } = await sentAs(model('responses'), z.record(z.string().max(2), z.number()))
  assert.deepEqual(
    [schema.propertyNames, schema.description],
    [undefined, 'propertyNames: {"type":"string","maxLength":2}'],
  )
})

test('a reference to nothing is opened up, and its tool is named', async () => {
  const { schema } = await sentAs(model('google'), holding({ $ref: '#/$defs/Lost' }))
  assert.deepEqual(schema.properties.a, { description: '$ref: #/$defs/Lost' })
  assert.match(warnings().join(), /tool 'odd' lacks #\/\$defs\/Lost/)
})

test('wrapped input is put together from its pieces, and input that is not JSON does not run', async () => {
  const row = model('chat')
  const piece = (text) => row.wire.chunk({ tool_calls: [{ index: 0, function: { arguments: text } }] })
  const inPieces = (text) => {
    const frames = row.wire.toolCallReply({ name: 'odd', input: '' })
    return [...frames.slice(0, 2), ...[...text].map(piece), ...frames.slice(3)]
  }
  const whole = JSON.stringify({ value: CIRCLE })
  const { agent, ran } = await stage(row, { odd: Shape }, [inPieces(whole.slice(0, -1)), inPieces(whole), DONE])
  await agent.invoke('Go')
  assert.match(agent.messages[2].content[0].content[0].text, /not valid JSON/)
  assert.deepEqual(ran, [CIRCLE])
})
