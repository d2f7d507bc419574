// Each signature is worked out again, from what was sent, by signers that we did not write.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { AwsV4Signer } from 'aws4fetch'
import { user } from '../../test-support/providers/conversations.js'
import { bytesOf, call, drain } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const { bedrock } = PROTOCOLS
const KEY = { accessKeyId: 'AKIDDUMMY', secretAccessKey: 'dummy/secret+key' }
const TEMPORARY = { ...KEY, sessionToken: 'dummy/session+token==' }
const ARN = 'arn:aws:bedrock:us-west-2:123456789012:inference-profile/us.amazon.nova-lite-v1:0'

async function assertSigned({ url, headers, body }, credentials, region = 'us-west-2') {
  const signer = new AwsV4Signer({
    ...credentials,
    method: 'POST',
    url,
    body,
    region,
    service: 'bedrock',
    datetime: headers['x-amz-date'],
    headers: { 'content-type': headers['content-type'] },
    allHeaders: true,
  })
  assert.equal(headers.authorization, await signer.authHeader())
  assert.equal(headers['x-amz-security-token'], credentials.sessionToken)
}

const MODEL_IDS = ['us.amazon.nova-lite-v1:0', ARN, "a b/é(1)*!'~%41?#"]
const ENDPOINTS = [
  'https://proxy.test',
  'https://PROXY.test:443/',
  'https://proxy.test:8443/api/bedrock/',
  'http://[::1]:9/a b/é/(x)',
  'https://proxy.test//doubled//slashes',
  'https://proxy.test/v?z=1&a-b=2&a=3&a=1&empty=&flag',
  'https://proxy.test/v/?q=a b+c%2Bd&path=/x/é*&B=%7e',
]

for (const endpoint of ENDPOINTS) {
  test(`aws4fetch signs a request to ${endpoint} the same`, async () => {
    for (const modelId of MODEL_IDS) {
      for (const credentials of [KEY, TEMPORARY]) {
        const options = { modelId, region: 'eu-central-1', clientConfig: { endpoint, credentials } }
        const { request } = await call(bedrock, { options, conversation: { messages: [user('é😀 \ud83d')] } })
        await assertSigned(request, credentials, 'eu-central-1')
      }
    }
  })
}

test('the AWS SDK sends the same URL, and its signature follows from the same rules', async () => {
  for (const modelId of MODEL_IDS) {
    const options = { modelId, clientConfig: { endpoint: 'http://127.0.0.1:9/base', credentials: TEMPORARY } }
    const [ours, theirs] = [await call(bedrock, { options }), await call(bedrock, { options, sdk: 'strands' })]
    assert.equal(ours.request.url, theirs.request.url)

    // The SDK's own signer, given only the headers that a page may send.
    const signer = await theirs.model._client.config.signer()
    const { authorization, 'x-amz-date': date, 'content-type': type } = ours.request.headers
    const { host, pathname: path } = new URL(ours.request.url)
    const signingDate = new Date(date.replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'))
    const { headers } = await signer.sign(
      { method: 'POST', path, query: {}, headers: { host, 'content-type': type }, body: ours.request.body },
      { signingDate, unsignableHeaders: new Set(['x-amz-content-sha256']) },
    )
    assert.equal(authorization, headers.authorization)
  }
})

test('the signature holds for the bytes that reach a server', async (t) => {
  let received
  const server = createServer(async (request, response) => {
    const { headers, url } = request
    received = { url: `http://${headers.host}${url}`, headers, body: await text(request) }
    response.writeHead(200, { 'content-type': bedrock.wire.contentType, connection: 'close' })
    response.end(bytesOf(bedrock.wire.textReply('Hi')))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  t.after(() => server.close())

  const url = `http://127.0.0.1:${server.address().port}/a b/?k=v w`
  const model = await bedrock.belay({ url, modelId: ARN, clientConfig: { credentials: TEMPORARY } })
  assert.deepEqual((await drain(model, { messages: [user('é😀')] })).content, [{ text: 'Hi' }])
  await assertSigned(received, TEMPORARY)
})

test('credentials and a region are signed with as they were meant, however they were pasted', async () => {
  const credentials = Object.fromEntries(Object.entries(TEMPORARY).map(([name, value]) => [name, ` ${value}\r\n`]))
  const { request } = await call(bedrock, { options: { region: ' US-East-1\n', clientConfig: { credentials } } })
  await assertSigned(request, TEMPORARY, 'us-east-1')

  for (const sessionToken of ['', ' ', null]) {
    const blank = await call(bedrock, { options: { clientConfig: { credentials: { ...KEY, sessionToken } } } })
    await assertSigned(blank.request, KEY)
  }
})

test('a signed request has only headers that a page may send, and a key needs fewer', async () => {
  const signed = await call(bedrock, { options: { clientConfig: { credentials: TEMPORARY } } })
  assert.deepEqual(Object.keys(signed.request.headers), bedrock.headers)
  for (const apiKey of [' dummy-key\n', async () => 'dummy-key']) {
    const { request } = await call(bedrock, { options: { apiKey } })
    assert.deepEqual(request.headers, { authorization: 'Bearer dummy-key', 'content-type': 'application/json' })
  }
})

test("the user's headers leave the signature whole, or are refused at construction", async () => {
  const withHeaders = (headers) => call(bedrock, { options: { clientConfig: { credentials: TEMPORARY, headers } } })
  const { request } = await withHeaders({ 'X-Team': 'a', 'Content-Type': 'application/json', host: undefined })
  await assertSigned(request, TEMPORARY)
  assert.equal(request.headers['x-team'], 'a')

  for (const name of ['Content-Type', 'Host', 'X-Amz-Date', 'x-amz-security-token']) {
    for (const value of ['other', null]) {
      await assert.rejects(withHeaders({ [name]: value }), RegExp(`cannot change "${name.toLowerCase()}"`))
    }
  }
})
