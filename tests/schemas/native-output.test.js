// The model option `structuredOutput: 'native'`.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { MaxTokensError, ModelNetworkError } from 'belay-agents'
import { z } from 'zod'
import { warnings } from '../../test-support/logs.js'
import { DONE, MODELS, model, stage, toolsIn, watch } from './support.js'

const OUTPUT_TOOL = 'strands_structured_output'
const Trip = z.object({
  city: z.string(),
  nights: z.number().refine((n) => n > 0, 'Too few'),
  note: z.string().optional(),
})
const TRIP = { city: 'Oslo', nights: 3 }
const native = (settings, structuredOutputSchema = Trip) => ({
  settings: { structuredOutput: 'native', ...settings },
  structuredOutputSchema,
})

function says(value, rest) {
  const text = JSON.stringify(value)
  return { deltas: ['\n', text.slice(0, 5), text.slice(5)], ...rest }
}

const typed = (format) => (format?.type === 'json_schema' ? format : undefined)

const FORMAT_IN = {
  anthropic: ({ output_config }) => typed(output_config?.format)?.schema,
  bedrock({ outputConfig, additionalModelRequestFields: fields }) {
    const own = typed(outputConfig?.textFormat)
    // The AI SDK uses Anthropic's field.
    return own ? JSON.parse(own.structure.jsonSchema.schema) : FORMAT_IN.anthropic(fields ?? {})
  },
  chat: ({ response_format }) => typed(response_format)?.json_schema.schema,
  responses: ({ text }) => typed(text?.format)?.schema,
  google: ({ generationConfig: config }) => config.responseMimeType && config.responseJsonSchema,
}
const formatIn = ({ speaks }, { json }) => FORMAT_IN[speaks](json)
const namesIn = (row, request) => toolsIn(row, request).map(({ name }) => name)

const OUT_OF_TOKENS = { chat: 'length', responses: 'max_output_tokens', google: 'MAX_TOKENS' }

for (const row of MODELS) {
  describe(row.name, () => {
    test('the schema is the response format, beside the tools', async () => {
      // Left to itself, the AI SDK's Bedrock provider sends the format as a tool of its own.
      const settings =
        row.name === 'vercel' ? { providerOptions: { bedrock: { structuredOutputMode: 'outputFormat' } } } : {}
      const work = { deltas: ['{"about": "to look"}'], calls: [{ name: 'clock' }] }
      const answer = says(row.isOpenAi ? { ...TRIP, note: null } : TRIP)
      const { agent, ran, requests } = await stage(row, { clock: undefined }, [work, answer], native(settings))
      const { result, text, input } = await watch(agent)

      assert.deepEqual([result.structuredOutput, result.stopReason, ran.length], [TRIP, 'toolUse', 1])
      assert.deepEqual([text, JSON.parse(input.replace(/^\{\}/, ''))], [work.deltas[0], TRIP])
      for (const request of requests) {
        assert.deepEqual(Object.keys(formatIn(row, request).properties), ['city', 'nights', 'note'])
        assert.deepEqual(namesIn(row, request), ['clock'])
      }
    })

    test('an answer that fails validation gets another chance, and the chat goes on', async () => {
      const wrong = { ...TRIP, nights: 0 }
      const reasoning = { text: 'Hm.', signature: 'c2lnbmVk' }
      const { agent, requests } = await stage(row, {}, [says(wrong, { reasoning }), says(TRIP), says(TRIP)], native())
      assert.deepEqual((await agent.invoke('Go')).structuredOutput, TRIP)
      assert.deepEqual((await agent.invoke('Again')).structuredOutput, TRIP)

      const turns = row.turns(requests[2].json)
      assert.deepEqual([turns[1].texts, turns[3].texts], [[JSON.stringify(wrong)], [JSON.stringify(TRIP)]])
      assert.match(turns[2].texts.join(), /not accepted.*Too few/s)
      assert.deepEqual(turns.slice(0, 3), row.turns(requests[1].json))
      assert.ok(!requests[2].body.includes(OUTPUT_TOOL))
    })

    test('an answer goes back as a call once the option is off', async () => {
      const { agent, requests } = await stage(
        row,
        {},
        [says(TRIP), { calls: [{ name: OUTPUT_TOOL, input: TRIP }] }],
        native(),
      )
      await agent.invoke('Go')
      agent.model.updateConfig({ structuredOutput: 'tool' })
      assert.deepEqual((await agent.invoke('Again')).structuredOutput, TRIP)
      const [, { calls }, { results }] = row.turns(requests[1].json)
      assert.deepEqual([calls[0].input, results[0].id], [TRIP, calls[0].id])
    })

    test('a list is an answer too', async () => {
      const { agent } = await stage(row, {}, [says({ value: ['a'] })], native({}, z.array(z.string())))
      assert.deepEqual((await agent.invoke('Go')).structuredOutput, ['a'])
    })

    test('a server that ignores the format is asked for the tool', async () => {
      for (const prose of [DONE, { deltas: ['{ not JSON'] }]) {
        const { agent, requests } = await stage(
          row,
          {},
          [prose, { calls: [{ name: OUTPUT_TOOL, input: TRIP }] }],
          native(),
        )
        assert.deepEqual((await agent.invoke('Go')).structuredOutput, TRIP)
        assert.deepEqual([formatIn(row, requests[1]), namesIn(row, requests[1])], [undefined, [OUTPUT_TOOL]])
      }
    })

    test('a reply that was cut is no answer, even if its text is whole JSON', async () => {
      const limited = says(TRIP, { stopReason: OUT_OF_TOKENS[row.speaks] ?? 'max_tokens' })
      const dropped = row.wire.reply(says(TRIP)).slice(0, -row.afterProof - 1)
      const { agent } = await stage(row, {}, [limited, dropped], native())
      await assert.rejects(agent.invoke('Go'), MaxTokensError)
      await assert.rejects(agent.invoke('Go'), ModelNetworkError)
    })

    test('with no schema, JSON is only text', async () => {
      const { agent, requests } = await stage(row, {}, [says(TRIP)], { settings: { structuredOutput: 'native' } })
      assert.deepEqual(JSON.parse(String(await agent.invoke('Go'))), TRIP)
      assert.equal(formatIn(row, requests[0]), undefined)
    })
  })
}

test("the format joins the user's own fields", async () => {
  const sent = async (name, settings) => {
    const { agent, requests } = await stage(model(name), {}, [says(TRIP)], native(settings))
    await agent.invoke('Go')
    return requests[0].json
  }
  const effort = { effort: 'low' }
  const { output_config } = await sent('anthropic', { params: { output_config: effort } })
  const { outputConfig } = await sent('bedrock', { additionalArgs: { outputConfig: effort } })
  const { text } = await sent('responses', { params: { text: { verbosity: 'low' } } })
  assert.deepEqual([output_config, outputConfig, text].map(Object.keys), [
    ['effort', 'format'],
    ['effort', 'textFormat'],
    ['verbosity', 'format'],
  ])
  assert.equal(text.format.strict, true)
})

test('an AI SDK provider may get the answer by a tool of its own', async () => {
  const { agent } = await stage(model('vercel'), {}, [{ calls: [{ name: 'json', input: TRIP }] }], native())
  assert.deepEqual((await agent.invoke('Go')).structuredOutput, TRIP)
})

test('a stateful model is told only what is wrong with its answer', async () => {
  const row = model('responses')
  const { agent, requests } = await stage(row, {}, [says({}), says(TRIP)], native({ stateful: true }))
  assert.deepEqual((await agent.invoke('Go')).structuredOutput, TRIP)
  const [{ role, results }, ...rest] = row.turns(requests[1].json)
  assert.deepEqual([requests[1].json.previous_response_id, role, results, rest], ['resp_1', 'user', [], []])
})

test('where there can be no format, the tool is used, with a warning', async () => {
  const cases = [
    [model('google'), native({ modelId: 'gemini-2.5-pro' }), /no response format beside tools/],
    [model('anthropic'), native({}, Trip.loose()), /strands_structured_output.*any keys/],
  ]
  for (const [row, config, warning] of cases) {
    const replies = [{ calls: [{ name: OUTPUT_TOOL, input: TRIP }] }]
    const { agent, requests } = await stage(row, { clock: undefined }, replies, config)
    assert.deepEqual((await agent.invoke('Go')).structuredOutput, TRIP)
    assert.deepEqual([formatIn(row, requests[0]), namesIn(row, requests[0])], [undefined, ['clock', OUTPUT_TOOL]])
    assert.match(warnings().join(), warning)
  }
})

test('a wrong value for either option is refused by name', async () => {
  for (const row of MODELS) {
    await assert.rejects(row.belay({ structuredOutput: 'json' }), /"structuredOutput".*native/)
    await assert.rejects(row.belay({ strictTools: 'yes' }), /"strictTools"/)
  }
})
