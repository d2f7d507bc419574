// Options that some models refuse, known from the model's id or learnt from its refusal, and the defaults.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { Agent, tool } from 'belay-agents'
import { warnings } from '../../test-support/logs.js'
import { AI_SDK } from '../../test-support/providers/ai-sdk.js'
import { HELLO, toolSpecs } from '../../test-support/providers/conversations.js'
import { call, stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS, wrapping } from '../../test-support/providers/protocols.js'

const { anthropic, bedrock, chat, google, responses } = PROTOCOLS
const clock = tool({ name: 'clock', description: 'The time.', callback: () => 'Noon' })
const WITH_TOOLS = { ...HELLO, toolSpecs }

async function bodyOf(protocol, options, conversation) {
  const { request, error } = await call(protocol, { options, conversation })
  assert.ifError(error)
  return request.json
}

const refusal = (message, more) =>
  Response.json({ message, error: { type: 'invalid_request_error', message, ...more } }, { status: 400 })

/** The bodies of a refused request, of its repeat, and of a prompt after a reload. */
async function learn(protocol, options, refused) {
  const fetch = stubFetch(protocol, refused, protocol.wire.textReply('One'), protocol.wire.textReply('Two'))
  const agent = async () => new Agent({ model: await protocol.belay({ fetch, ...options }), tools: [clock] })
  const [first, reloaded] = [await agent(), await agent()]
  assert.equal(String(await first.invoke('Hi')), 'One')
  reloaded.loadSnapshot(JSON.parse(JSON.stringify(first.takeSnapshot({ preset: 'session' }))))
  assert.equal(String(await reloaded.invoke('Again')), 'Two')
  return fetch.requests.map(({ json }) => json)
}

describe("Claude's sampling", () => {
  const BOTH = { temperature: 0.2, topP: 0.5 }
  const thinking = { type: 'enabled', budget_tokens: 2000 }
  const sampling = ({ inferenceConfig, ...body }) => {
    const { temperature, top_p, topP = top_p } = inferenceConfig ?? body
    return [temperature, topP]
  }
  const NEITHER = [undefined, undefined]

  for (const [protocol, prefix, thinks] of [
    [anthropic, '', { params: { thinking } }],
    [bedrock, 'us.anthropic.', { additionalRequestFields: { thinking } }],
    [chat, 'anthropic/', { params: { reasoning_effort: 'low' } }],
    [responses, 'anthropic/', { params: { reasoning: { effort: 'low' } } }],
  ]) {
    const sent = async (name, options) => sampling(await bodyOf(protocol, { modelId: prefix + name, ...options }))

    test(`${protocol.name}: 4.5 and 4.6 get one setting, and none while they think`, async () => {
      for (const name of ['claude-sonnet-4-6', 'claude-haiku-4-5-20251001', 'claude-opus-4.5']) {
        assert.deepEqual(await sent(name, BOTH), [0.2, undefined])
        assert.deepEqual(await sent(name, { topP: 0.5 }), [undefined, 0.5])
        assert.deepEqual(await sent(name, { ...BOTH, ...thinks }), NEITHER)
        assert.ok(warnings().some((line) => line.includes(`${prefix}${name} takes temperature or topP but not both`)))
      }
      assert.deepEqual(await sent('claude-sonnet-4-20250514', BOTH), [0.2, 0.5])
      assert.deepEqual(await sent('other', { ...BOTH, ...thinks }), [0.2, 0.5])
    })

    for (const [message, expected] of [
      ['`temperature` and `top_p` cannot both be specified for this model. Please use only one.', [0.2, undefined]],
      ['`temperature` may only be set to 1 when thinking is enabled.', NEITHER],
      ['`top_p` is deprecated for this model.', NEITHER],
    ]) {
      test(`${protocol.name}: behind an alias, it is learnt from "${message}"`, async () => {
        const bodies = await learn(protocol, { modelId: 'alias', ...BOTH }, refusal(message))
        assert.deepEqual(bodies.map(sampling), [[0.2, 0.5], expected, expected])
      })
    }

    test(`${protocol.name}: a value that is out of range is reported`, async () => {
      const fetch = stubFetch(protocol, refusal('temperature: range is 0..1'))
      const model = await protocol.belay({ fetch, modelId: 'alias', temperature: 7 })
      await assert.rejects(new Agent({ model }).invoke('Hi'), /range is 0\.\.1/)
      assert.equal(fetch.requests.length, 1)
    })
  }

  test('a call that forces a tool does not think, so it keeps its temperature', async () => {
    const forced = { ...WITH_TOOLS, toolChoice: { any: {} } }
    assert.equal((await bodyOf(anthropic, { temperature: 0, params: { thinking } }, forced)).temperature, 0)
  })

  test('VercelModel keeps to it, and learns it', async () => {
    assert.deepEqual(sampling(await bodyOf(AI_SDK.bedrockV4, BOTH)), [0.2, undefined])
    const bodies = await learn(viaAiSdk('alias'), BOTH, refusal('temperature and top_p cannot both be specified'))
    assert.deepEqual(bodies.map(sampling), [
      [0.2, 0.5],
      [0.2, undefined],
      [0.2, undefined],
    ])
  })
})

function viaAiSdk(modelId) {
  return wrapping('vercel', chat, async (settings) =>
    (await import('@ai-sdk/openai')).createOpenAI(settings).chat(modelId),
  )
}

describe('GPT-5.6 on Chat', () => {
  const effort = async (options, conversation = WITH_TOOLS, protocol = chat) =>
    (await bodyOf(protocol, options, conversation)).reasoning_effort

  test('has reasoning turned off beside tools, and only there', async () => {
    const params = { reasoning_effort: 'high' }
    assert.equal(await effort({ modelId: 'gpt-5.6' }), 'none')
    assert.equal(await effort({ modelId: 'openai/gpt-5.6-luna', params }), 'none')
    assert.ok(warnings().some((line) => /gpt-5.6-luna cannot reason and call tools.*Responses/.test(line)))
    assert.equal(await effort({}, WITH_TOOLS, viaAiSdk('gpt-5.6')), 'none')
    assert.equal(await effort({ modelId: 'gpt-5.6', params }, HELLO), 'high')
    assert.equal(await effort({ modelId: 'gpt-5.4' }), undefined)
    assert.equal(await effort({ modelId: 'gpt-5.6' }, WITH_TOOLS, responses), undefined)
  })

  test("is learnt behind a deployment's name", async () => {
    const message =
      'Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. ' +
      "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
    const bodies = await learn(chat, { modelId: 'prod' }, refusal(message))
    assert.deepEqual(
      bodies.map((body) => body.reasoning_effort),
      [undefined, 'none', 'none'],
    )
  })
})

describe("OpenAI's cache", () => {
  const life = (body) => body.prompt_cache_retention ?? body.prompt_cache_options

  test('is asked only for a life that the model has', async () => {
    for (const [modelId, ttl, expected] of [
      ['gpt-5.4', 'in_memory', 'in_memory'],
      ['gpt-5.5', 'in_memory', undefined],
      ['gpt-6-sol', 'in_memory', undefined],
      ['gpt-5.5', '24h', '24h'],
      ['gpt-5.6', '30m', { ttl: '30m' }],
      ['gpt-5.4', '30m', undefined],
    ]) {
      const cacheConfig = { ttl }
      for (const protocol of [chat, responses]) {
        assert.deepEqual(life(await bodyOf(protocol, { modelId, cacheConfig })), expected, `${modelId} ${ttl}`)
      }
      assert.deepEqual(life(await bodyOf(viaAiSdk(modelId), { cacheConfig })), expected, `${modelId} ${ttl}`)
    }
    assert.ok(warnings().some((line) => line.includes('gpt-5.5 does not take "in_memory"')))
  })

  for (const protocol of [chat, responses]) {
    test(`${protocol.name}: a life that is refused is not asked for again`, async () => {
      const refused = refusal('This model is compatible only with 24h caching.', { param: 'prompt_cache_retention' })
      const bodies = await learn(protocol, { modelId: 'prod', cacheConfig: { ttl: 'in_memory' } }, refused)
      assert.deepEqual(bodies.map(life), ['in_memory', undefined, undefined])
    })
  }
})

describe('Bedrock', () => {
  test("Claude's output limit is moderate, above its thinking budget, and within what the model takes", async () => {
    const budget = (budget_tokens) => ({ additionalRequestFields: { thinking: { type: 'enabled', budget_tokens } } })
    const PROFILE = 'arn:aws:bedrock:us-west-2:1:application-inference-profile/a'
    for (const [modelId, options, expected] of [
      ['global.anthropic.claude-sonnet-5', {}, 16_384],
      ['global.anthropic.claude-sonnet-5', { maxTokens: 9 }, 9],
      ['global.anthropic.claude-sonnet-4-6', budget(20_000), 36_384],
      ['global.anthropic.claude-sonnet-4-6', budget(60_000), 64_000],
      ['global.anthropic.claude-opus-4-7', budget(70_000), 86_384],
      ['us.anthropic.claude-opus-4-1-20250805-v1:0', budget(20_000), 32_000],
      [PROFILE, budget(8000), 24_384],
      [PROFILE, {}, undefined],
      ['anthropic.claude-3-5-haiku-20241022-v1:0', {}, undefined],
      ['us.amazon.nova-lite-v1:0', {}, undefined],
    ]) {
      assert.equal((await bodyOf(bedrock, { modelId, ...options })).inferenceConfig?.maxTokens, expected, modelId)
    }
  })

  test('customUserAgent is sent and signed in the header that a page may set', async () => {
    for (const customUserAgent of [' shop/1.2  beta\n', [['shop', '1.2'], ['beta']]]) {
      const { request } = await call(bedrock, { options: { clientConfig: { customUserAgent } } })
      assert.equal(request.headers['x-amz-user-agent'], 'shop/1.2 beta')
      assert.match(request.headers.authorization, /SignedHeaders=[^,]*;x-amz-user-agent,/)
    }
    await assert.rejects(bedrock.belay({ clientConfig: { customUserAgent: 'a\nb' } }), /customUserAgent/)
  })

  test('connectionTimeout is accepted, and said to have no effect', async () => {
    const clientConfig = { requestHandler: { connectionTimeout: 5, requestTimeout: 9000 } }
    const { model, error } = await call(bedrock, { options: { clientConfig } })
    assert.deepEqual([error, model.getConfig().stallTimeoutMs], [undefined, 9000])
    assert.ok(warnings().some((line) => /connectionTimeout" has no effect/.test(line)))
  })
})

describe("Gemini's built-in tools", () => {
  const builtInTools = [{ googleSearch: {} }]
  const SHOWN = { includeServerSideToolInvocations: true }
  const config = async (options, conversation = WITH_TOOLS) => (await bodyOf(google, options, conversation)).toolConfig

  test('are announced beside functions, except where the setting is refused', async () => {
    assert.deepEqual(await config({ builtInTools }), SHOWN)
    assert.deepEqual(await config({ builtInTools }, { ...WITH_TOOLS, toolChoice: { auto: {} } }), {
      functionCallingConfig: { mode: 'VALIDATED' },
      ...SHOWN,
    })
    assert.equal(await config({}), undefined)
    assert.equal(await config({ builtInTools }, HELLO), undefined)
    assert.equal(await config({ builtInTools, modelId: 'gemini-2.5-pro' }), undefined)
    const onVertex = { builtInTools, params: { toolConfig: SHOWN }, clientConfig: { vertexai: true } }
    assert.equal(await config(onVertex), undefined)
  })

  test('have their calls sent back in place, for as long as they are announced', async () => {
    const parts = [
      { toolCall: { id: 's1', toolType: 'GOOGLE_SEARCH_WEB', args: { queries: ['time'] } }, thoughtSignature: 'YQ==' },
      { toolResponse: { id: 's1', toolType: 'GOOGLE_SEARCH_WEB', response: { found: 1 } }, thoughtSignature: 'Yg==' },
      { functionCall: { id: 'c1', name: 'clock', args: {} }, thoughtSignature: 'Yw==' },
    ]
    const { wire } = google
    const searched = [wire.event({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] })]
    const fetch = stubFetch(google, searched, wire.textReply('Noon.'), wire.textReply('Bye.'))
    const model = await google.belay({ fetch, builtInTools })
    const agent = new Agent({ model, tools: [clock] })
    assert.equal(String(await agent.invoke('Time?')), 'Noon.')
    model.updateConfig({ builtInTools: [] })
    await agent.invoke('Thanks')
    const [, shown, hidden] = fetch.requests.map(({ json }) => json.contents[1]?.parts)
    assert.deepEqual([shown, hidden], [parts, parts.slice(2)])
  })
})
