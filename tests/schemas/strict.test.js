// The model option `strictTools`.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import Ajv from 'ajv/dist/2020.js'
import { z } from 'zod'
import { warnings } from '../../test-support/logs.js'
import { DONE, MODELS, model, objectsIn, sentAs, stage, toolsIn, watch } from './support.js'

const settings = { strictTools: true }
const TEXT = { type: 'string' }
const ajv = new Ajv({ strict: false, validateFormats: false })
const validator = (schema) => ajv.removeSchema().compile(schema)

const Order = z.object({
  item: z.string().min(2).describe('What to buy.'),
  count: z.int().max(9).default(1),
  note: z.string().nullish(),
  size: z.enum(['S', 'L']).optional(),
  at: z.tuple([z.number(), z.number()]),
  steps: z.array(
    z.discriminatedUnion('by', [
      z.object({ by: z.literal('post'), when: z.string().optional() }),
      z.object({ by: z.literal('hand'), when: z.string().nullable() }),
    ]),
  ),
})
const HAND = { by: 'hand', when: null }
const ORDER = { item: 'tea', note: null, at: [1, 2], steps: [{ by: 'post' }, HAND] }
const WITH_NULLS = { ...ORDER, count: null, size: null, steps: [{ by: 'post', when: null }, HAND] }

/** The rules of the strict subsets. */
function assertStrict(row, schema) {
  const refused = ['oneOf', 'allOf', 'default', 'prefixItems', 'minLength', ...(row.isOpenAi ? [] : ['maximum'])]
  for (const node of objectsIn(schema)) {
    for (const keyword of refused) assert.ok(!(keyword in node), keyword)
    if (node.$ref) assert.match(JSON.stringify(node), /^\{"\$ref":"#(\/\$defs\/\w+)?"\}$/)
    if (node.type !== 'object') continue
    assert.equal(node.additionalProperties, false)
    if (row.isOpenAi) assert.deepEqual(node.required, Object.keys(node.properties))
  }
}

for (const row of MODELS) {
  describe(row.name, () => {
    test('a tool is strict, and gets the input that it would otherwise have got', async () => {
      const written = row.isOpenAi ? WITH_NULLS : ORDER
      const replies = [{ calls: [{ name: 'order', input: written }] }, DONE]
      const { agent, ran, requests } = await stage(row, { order: Order }, replies, { settings })
      const { input } = await watch(agent)

      const [{ schema, strict }] = toolsIn(row, requests[0])
      assert.equal(strict, true)
      assert.deepEqual([validator(schema)(written), validator(schema)({ ...written, size: 'M' })], [true, false])
      assert.deepEqual([JSON.parse(input), agent.messages[1].content[0].input], [ORDER, ORDER])
      assert.deepEqual([ran, warnings()], [[{ ...ORDER, count: 1 }], []])
      if (row.speaks === 'google') return
      assertStrict(row, schema)
      assert.equal(schema.properties.item.description, 'What to buy.\nminLength: 2')
    })

    test('no tool is strict unless asked for', async () => {
      assert.ok(!(await sentAs(row, Order)).strict)
    })

    if (row.speaks === 'google') return
    test('a tool that cannot be strict is sent as it is, and named', async () => {
      const name = `tags_${MODELS.indexOf(row)}`
      const schemas = { [name]: z.object({ tags: z.object({}).catchall(z.string()) }), none: undefined }
      const { agent, tools, requests } = await stage(row, schemas, [DONE], { settings })
      await agent.invoke('Go')
      const [tags, none] = toolsIn(row, requests[0])
      assert.deepEqual([!!tags.strict, tags.schema, none.strict], [false, tools[0].toolSpec.inputSchema, true])
      assert.match(warnings().join(), new RegExp(`'${name}'.*any keys`))
    })
  })
}

test('a recursive union is strict on OpenAI, and not on Claude', async () => {
  const Tree = z.union([z.strictObject({ leaf: z.string().optional() }), z.object({ of: z.array(z.lazy(() => Tree)) })])
  const row = model('responses')
  const written = { value: { of: [{ leaf: null }, { of: [{ leaf: 'a' }] }] } }
  const replies = [{ calls: [{ name: 'tree', input: written }] }, DONE]
  const { agent, ran, requests } = await stage(row, { tree: Tree }, replies, { settings })
  await agent.invoke('Go')
  const [{ schema, strict }] = toolsIn(row, requests[0])
  assertStrict(row, schema)
  assert.deepEqual([strict, validator(schema)(written), ran], [true, true, [{ of: [{}, { of: [{ leaf: 'a' }] }] }]])

  assert.equal((await sentAs(model('anthropic'), Tree, settings, 'tree')).strict, undefined)
  assert.match(warnings().join(), /'tree'.*recursive/)
})

test('an intersection becomes one object, and a reference stands alone', async () => {
  const part = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
  const given = {
    allOf: [part({ a: TEXT }), part({ b: { $ref: '#/$defs/B', description: 'B.' } })],
    $defs: { B: TEXT },
  }
  for (const row of [model('chat'), model('anthropic')]) {
    const { schema, strict } = await sentAs(row, given, settings)
    assertStrict(row, schema)
    const fits = validator(schema)
    assert.deepEqual([strict, fits({ value: { a: 'a', b: 'b' } }), fits({ value: { a: 'a' } })], [true, true, false])
  }
})

test('a place for any value keeps a tool from being strict', async () => {
  for (const a of [{}, true, { type: 'array' }, { type: 'object' }, { $ref: 'other.json' }]) {
    for (const row of [model('chat'), model('anthropic')]) {
      assert.equal((await sentAs(row, { type: 'object', properties: { a } }, settings)).strict, undefined)
    }
  }
})

test("tools past Claude's limits for a request are not strict", async () => {
  const row = model('anthropic')
  const optional = z.object({ a: z.string().optional(), b: z.string().optional() })
  for (const [schema, allowed] of [
    [z.object({}), 20],
    [optional, 12],
  ]) {
    const schemas = Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`tool_${n}`, schema]))
    const { agent, requests } = await stage(row, schemas, [DONE], { settings })
    await agent.invoke('Go')
    assert.equal(toolsIn(row, requests[0]).filter(({ strict }) => strict).length, allowed)
    assert.match(warnings()[0], new RegExp(`'tool_${allowed}'`))
  }
})
