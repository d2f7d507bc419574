// Structured output, against Strands.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import * as belay from 'belay-agents'
import * as v from 'valibot'
import { z } from 'zod'
import { boom, calls, reply, says, scriptedModel, toolUse } from '../../test-support/agents/script.js'
import { answering, first, play } from '../../test-support/agents/stage.js'
import { differs, kinds, same } from '../../test-support/strands/scenarios.js'

const OUTPUT = 'strands_structured_output'
const gives = (input, ...others) => reply('toolUse', toolUse(OUTPUT, 'out', JSON.stringify(input)), ...others)
const config = { structuredOutputSchema: z.object({ n: z.number(), unit: z.string().default('m') }) }

// Each SDK describes the tool in its own words, and Belay also asks for it in words: see the first difference below.
const without = [/tokens=\d+/g, / \\"Give your answer by calling[^"]*"/g, / (Zod|Type)Error(?=\)|")/g]
const agree = (title, endings, scenario) => same(title, endings, { config, ...scenario }, { without })

agree('it ends on the result of the output tool, with defaults applied', 'toolUse', {
  replies: [calls('a'), gives({ n: 1 })],
  async drive(stage) {
    const result = await stage.run('hi')
    stage.note(String(result), Object.keys(result.toJSON()), stage.agent.tools.length)
  },
})
agree('a plain reply is dropped, and the tool is forced', 'toolUse', { replies: [says('1 m'), gives({ n: 1 })] })
agree('a second plain reply is an error', 'StructuredOutputError', { replies: [says('no'), says('still no')] })
agree('what fails the schema goes back to the model', 'toolUse', {
  replies: [says('1'), ...Array(7).fill(gives({ n: 'x' })), gives({ n: 1 })],
})
agree('other calls of the same reply run too', 'toolUse', { replies: [gives({ n: 1 }, toolUse('a', 'a1'))] })
agree('a limit ends it with no output', 'limitTurns', { replies: [says('1')], options: { limits: { turns: 1 } } })
agree('a hook can cancel the output call', 'toolUse', {
  replies: [gives({ n: 1 }), gives({ n: 2 })],
  hooks: { beforeToolCall: first((event) => Object.assign(event, { cancel: true })) },
})
agree("an invocation's own schema replaces the agent's, for that invocation", 'toolUse toolUse', {
  replies: [gives({ s: 'x' }), gives({ n: 1 })],
  async drive(stage) {
    await stage.run('hi', { structuredOutputSchema: z.object({ s: z.string() }) })
    await stage.run('again')
  },
})

differs(
  'the forced request also asks in words, for models that cannot be forced, and the history does not keep that',
  { config, replies: [says('1 m'), gives({ n: 1 })] },
  ({ requests, history }) => {
    assert.match(requests[1].messages[0], /^user: "hi" "Give your answer by calling/)
    assert.equal(history[0], 'user: "hi"')
  },
)

test('a provider that refuses the forced request is asked once more without forcing', async () => {
  const refusal = () => [new belay.ModelError('tool_choice is not supported', { statusCode: 400 })]
  const mended = await play(belay, { config, replies: [says('1 m'), refusal(), gives({ n: 1 })] })
  assert.deepEqual(kinds(mended.outcomes), ['toolUse'])
  assert.deepEqual(
    mended.requests.map(({ toolChoice }) => Boolean(toolChoice)),
    [false, true, false],
  )
  assert.match(mended.requests[2].messages[0], /Give your answer/)

  const stubborn = await play(belay, { config, replies: [says('1 m'), refusal(), refusal()] })
  assert.deepEqual([stubborn.outcomes, stubborn.requests.length], [['ModelError'], 3])
  const unforced = await play(belay, { config, replies: [refusal()] })
  assert.equal(unforced.requests.length, 1)
})

/** The output, and the schema that the model was shown. */
async function outputOf(structuredOutputSchema, input, scenario) {
  let output
  const { notes } = await play(belay, {
    config: { structuredOutputSchema },
    replies: [gives(input)],
    hooks: {
      modelMessage: (_, stage) => stage.note(stage.request.options.toolSpecs.at(-1).inputSchema),
      agentResult: ({ result }) => {
        output = result.structuredOutput
      },
    },
    ...scenario,
  })
  return { output, shown: notes[0] }
}

test('Valibot and ArkType schemas serve for output and for tools', async () => {
  const schemas = [toStandardJsonSchema(v.object({ n: v.optional(v.number(), 5) })), type({ n: 'number = 5' })]
  for (const schema of schemas) {
    const { output, shown } = await outputOf(schema, {})
    assert.deepEqual([output, shown.type, shown.properties.n.type], [{ n: 5 }, 'object', 'number'])
    const double = belay.tool({
      name: 'double',
      description: 'Doubles.',
      inputSchema: schema,
      callback: ({ n }) => n * 2,
    })
    assert.equal(await double.invoke({}), 10)
    await assert.rejects(double.invoke({ n: 'x' }), /"path": \[\s*"n"/)
  }
})

test('a transform may give what JSON cannot hold', async () => {
  const schema = z.object({ at: z.iso.date().transform((text) => new Date(text)), id: z.string().transform(BigInt) })
  const model = scriptedModel(belay, [gives({ at: '2026-01-02', id: '7' })], { requested() {} })
  const { structuredOutput } = await new belay.Agent({ model }).invoke('hi', { structuredOutputSchema: schema })
  assert.deepEqual(structuredOutput, { at: new Date('2026-01-02'), id: 7n })
})

test('a schema that is not an object goes inside one, since providers take no other', async () => {
  const { output, shown } = await outputOf(z.array(z.string()), { value: ['a'] })
  assert.deepEqual([output, shown.type, shown.properties.value.type], [['a'], 'object', 'array'])

  const tree = z.array(z.lazy(() => tree))
  const nested = await outputOf(tree, { value: [[[]]] })
  assert.deepEqual([nested.output, nested.shown.properties.value.items], [[[[]]], { $ref: '#/properties/value' }])
})

test('output that was given before a pause is still the answer after it', async () => {
  const { output } = await outputOf(config.structuredOutputSchema, undefined, {
    replies: [gives({ n: 1 }, toolUse('c', 'c1')), [boom()]],
    tools: { c: (_stage, _input, { interrupt }) => interrupt({ name: 'q' }) },
    drive: answering('yes'),
  })
  assert.deepEqual(output, { n: 1, unit: 'm' })
})

test('a schema that cannot serve is refused when the agent is made', () => {
  const agentWith = (structuredOutputSchema) => () => new belay.Agent({ structuredOutputSchema })
  assert.throws(agentWith({ type: 'object' }), /"structuredOutputSchema" must be a Zod 4 schema/)
  assert.throws(agentWith(z.object({ at: z.date() })), /"structuredOutputSchema" cannot be turned into a JSON Schema/)
})
