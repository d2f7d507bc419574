import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Message, ModelError } from 'belay-agents'
import { BedrockModel } from 'belay-agents/models/bedrock'
import { logs, warnings } from '../../test-support/logs.js'
import { toolSpecs, user } from '../../test-support/providers/conversations.js'
import { call, drain, stubFetch } from '../../test-support/providers/harness.js'
import { DUMMY_KEY, PROTOCOLS } from '../../test-support/providers/protocols.js'

const { bedrock } = PROTOCOLS
const credentials = { accessKeyId: 'AKIDDUMMY', secretAccessKey: DUMMY_KEY }

/** A model with Belay's own defaults, on a stub `fetch`. */
function create({ clientConfig, ...options } = {}, replies = [bedrock.wire.textReply('Hi')]) {
  const fetch = stubFetch(bedrock, ...replies)
  const model = new BedrockModel({ ...options, clientConfig: { fetch, credentials, ...clientConfig } })
  return { model, requests: fetch.requests }
}

async function sent(options) {
  const { model, requests } = create(options)
  assert.ifError((await drain(model)).error)
  return requests[0]
}

test('the defaults are those of Strands, and the config holds no credentials', async () => {
  const path = '/model/global.anthropic.claude-sonnet-4-6/converse-stream'
  assert.equal((await sent()).url, `https://bedrock-runtime.us-west-2.amazonaws.com${path}`)
  const expected = (await bedrock.strands({ fetch: stubFetch(bedrock) })).getConfig()
  assert.deepEqual(create({ region: 'us-east-1', apiKey: DUMMY_KEY }).model.getConfig(), expected)
})

test('the region names the host and scopes the signature', async () => {
  const vpc = 'vpce-1.bedrock-runtime.ap-south-1.vpce.amazonaws.com'
  for (const [options, host, region] of [
    [{ region: ' EU-West-3\n' }, 'bedrock-runtime.eu-west-3.amazonaws.com', 'eu-west-3'],
    [{ clientConfig: { region: 'eu-west-1' } }, 'bedrock-runtime.eu-west-1.amazonaws.com', 'eu-west-1'],
    [
      { region: 'cn-north-1', clientConfig: { region: 'eu-west-1' } },
      'bedrock-runtime.cn-north-1.amazonaws.com.cn',
      'cn-north-1',
    ],
    [{ region: 'eusc-de-east-1' }, 'bedrock-runtime.eusc-de-east-1.amazonaws.eu', 'eusc-de-east-1'],
    [
      { region: 'us-gov-west-1', clientConfig: { useFipsEndpoint: true } },
      'bedrock-runtime-fips.us-gov-west-1.amazonaws.com',
      'us-gov-west-1',
    ],
    [{ clientConfig: { endpoint: `https://${vpc}/` } }, vpc, 'ap-south-1'],
  ]) {
    const { url, headers } = await sent(options)
    assert.deepEqual([new URL(url).host, headers.authorization.split('/')[2]], [host, region])
  }
})

test('a region that could name another host is refused', () => {
  for (const region of [
    'evil.test/',
    'us-west-2.evil.test#',
    'x@evil.test',
    'us-west-2\nx',
    'us west 2',
    'Oregon',
    '',
    2,
  ]) {
    assert.throws(() => create({ region }), /option "region" must be an AWS region, such as "us-west-2", but got/)
    assert.throws(() => create({ clientConfig: { region } }), /option "clientConfig.region" must be an AWS region/)
  }
})

test('a bad option is named at construction, with its value or what to pass instead', () => {
  const guardrail = { guardrailIdentifier: 'g', guardrailVersion: '1' }
  for (const [options, message] of [
    [{ modelId: ' ' }, /"modelId" must be .* blank/],
    [{ maxTokens: '100' }, /"maxTokens" must be a positive integer, but got "100"/],
    [{ maxtokens: 1 }, /Did you mean "maxTokens"/],
    [{ requestTimeout: -1 }, /"requestTimeout" .* -1/],
    [{ stream: 'false' }, /"stream" .* "false"/],
    [{ stopSequences: 'END' }, /"stopSequences" must be an array/],
    [{ includeToolResultStatus: 'yes' }, /"includeToolResultStatus" .* "yes"/],
    [{ cacheConfig: { strategy: 'always' } }, /"cacheConfig.strategy" .* "always"/],
    [{ guardrailConfig: { guardrailIdentifier: 'g' } }, /"guardrailConfig.guardrailVersion" is required/],
    [{ guardrailConfig: { ...guardrail, redaction: { output: 1 } } }, /"guardrailConfig.redaction.output" .* 1/],
    [{ additionalRequestFields: { n: 1n } }, /"additionalRequestFields" must be an object that JSON can hold/],
    [{ additionalArgs: { modelId: 'm' } }, /"additionalArgs" .* no modelId/],
    [{ client: {} }, /"client" is not supported: .*"clientConfig"/],
    [{ clientConfig: { endpoint: 'ftp://proxy.test' } }, /"clientConfig.endpoint" .*ftp/],
    [{ clientConfig: { requestHandler: { handle() {} } } }, /"clientConfig.requestHandler" .*"clientConfig.fetch"/],
    [{ clientConfig: { profile: 'dev' } }, /"clientConfig.profile" .*"clientConfig.credentials"/],
    [{ clientConfig: { retryMode: 'adaptive' } }, /"retryStrategy"/],
    [
      { clientConfig: { credentials: { accessKeyId: 'AKIDDUMMY' } } },
      /"clientConfig.credentials.secretAccessKey" is required/,
    ],
  ]) {
    assert.throws(() => create(options), { name: 'TypeError', message })
  }
})

test('a bad credential is never shown', () => {
  const broken = `${DUMMY_KEY}\n${DUMMY_KEY}`
  for (const options of [
    { apiKey: broken },
    { apiKey: [DUMMY_KEY] },
    { clientConfig: { credentials: DUMMY_KEY } },
    { clientConfig: { token: DUMMY_KEY } },
    { clientConfig: { credentials: { ...credentials, secretAccessKey: broken } } },
    { clientConfig: { credentials: { ...credentials, sessionToken: broken } } },
  ]) {
    assert.throws(
      () => create(options),
      (error) => error instanceof TypeError && !error.message.includes(DUMMY_KEY),
    )
  }
})

test('credentials may come with members that signing has no use for', async () => {
  const given = { ...credentials, expiration: new Date(), identityId: 'us-west-2:1' }
  for (const source of [given, () => given, async () => given]) {
    assert.match((await sent({ clientConfig: { credentials: source } })).headers.authorization, /=AKIDDUMMY\//)
  }
})

test('a function that gives no usable credentials fails the call before any request, and says what is missing', async () => {
  for (const [given, message] of [
    [undefined, /credentials\(\)" is required/],
    [{ AccessKeyId: 'AKIDDUMMY', SecretAccessKey: DUMMY_KEY }, /accessKeyId" is required/],
  ]) {
    const { model, requests } = create({ clientConfig: { credentials: async () => given } })
    const { error } = await drain(model)
    assert.match(error.message, message)
    assert.ok(!error.isRetryable && !error.message.includes(DUMMY_KEY))
    assert.equal(requests.length, 0)
  }
})

test("a proxy's own authorization is all that is sent to it", async () => {
  const headers = { Authorization: `Basic ${DUMMY_KEY}` }
  const request = await sent({ clientConfig: { endpoint: 'http://127.0.0.1:9/llm/', credentials: undefined, headers } })
  assert.match(request.url, /:9\/llm\/model\//)
  assert.deepEqual(request.headers, { authorization: headers.Authorization, 'content-type': 'application/json' })
})

test('a model id that would leave its place in the URL fails with no request', async () => {
  const { model, requests } = create({ modelId: '..' })
  const { error } = await drain(model)
  assert.ok(error instanceof ModelError && !error.isRetryable)
  assert.equal(requests.length, 0)
})

test('each spelling of the timeout is stallTimeoutMs, the most specific first', () => {
  const timeout = (options) => create(options).model.getConfig().stallTimeoutMs
  const requestHandler = { requestTimeout: 4 }
  assert.equal(timeout({ stallTimeoutMs: 1, requestTimeout: 2 }), 1)
  assert.equal(timeout({ requestTimeout: 2, clientConfig: { timeout: 3 } }), 2)
  assert.equal(timeout({ clientConfig: { timeout: 3, requestHandler } }), 3)
  assert.equal(timeout({ clientConfig: { requestHandler } }), 4)
})

test('maxAttempts gets one warning, and the model makes one attempt', async () => {
  logs.length = 0
  const options = { clientConfig: { maxAttempts: 3, dangerouslyAllowBrowser: true } }
  create(options)
  const { model, requests } = create(options, [Response.json({}, { status: 503 })])
  assert.equal((await drain(model)).error.name, 'ModelServerError')
  assert.equal(requests.length, 1)
  assert.equal(warnings().filter((line) => /maxAttempts.*retryStrategy/.test(line)).length, 1)
})

test('updateConfig is checked, and changes the next request', async () => {
  const { model, requests } = create({ maxTokens: 5 })
  assert.throws(() => model.updateConfig({ topP: 'high' }), /"topP"/)
  model.updateConfig({ modelId: 'm:0', topP: 0.5 })
  await drain(model)
  assert.match(requests[0].url, /\/m%3A0\//)
  assert.deepEqual(requests[0].json.inferenceConfig, { maxTokens: 5, topP: 0.5 })
})

test('content that Bedrock cannot take is warned of once', async () => {
  logs.length = 0
  const conversation = { messages: [user({ image: { format: 'png', source: { url: 'https://images.test/a.png' } } })] }
  await call(bedrock, { conversation })
  await call(bedrock, { conversation })
  assert.equal(warnings().filter((line) => /Bedrock cannot take image URL/.test(line)).length, 1)
})

test('useNativeTokenCount asks Bedrock what Strands asks it', async () => {
  const count = async (sdk) => {
    const fetch = stubFetch(bedrock, Response.json({ inputTokens: 77 }))
    const model = await bedrock[sdk]({ fetch, useNativeTokenCount: true, maxTokens: 5 })
    const messages = [Message.fromMessageData(user('Hello'))]
    const tokens = await model.countTokens(messages, { systemPrompt: 'Be brief.', toolSpecs })
    const [{ url, json, headers }] = fetch.requests
    return { tokens, url, json, scheme: headers.authorization.split(' ')[0] }
  }
  const ours = await count('belay')
  assert.deepEqual(ours, await count('strands'))
  assert.equal(ours.tokens, 77)
})

test('tokens are estimated by default, and from the first time that Bedrock refuses to count', async () => {
  const messages = [Message.fromMessageData(user('12345678'))]
  for (const [useNativeTokenCount, asked] of [
    [undefined, 0],
    [true, 1],
  ]) {
    const refusal = Response.json({ message: "The provided model doesn't support counting tokens." }, { status: 400 })
    const { model, requests } = create({ useNativeTokenCount }, [refusal])
    assert.deepEqual([await model.countTokens(messages), await model.countTokens(messages)], [2, 2])
    assert.equal(requests.length, asked)
  }
})
