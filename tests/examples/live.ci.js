// `npm run test:live` is run as its docs say, on each protocol, against a loopback server in the provider's place.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { root } from '../../scripts/lib/shell.js'
import { run } from '../../test-support/project.js'
import { DUMMY_KEY, PROTOCOLS, STUB_URL } from '../../test-support/providers/protocols.js'
import { inTurn, send, startServer } from '../../test-support/server.js'

const UNSET = { BELAY_LIVE_PROTOCOL: '', BELAY_LIVE_URL: '', BELAY_LIVE_KEY: '', BELAY_LIVE_MODEL: '' }

const testLive = (env) => run(root, ['npm', 'run', '--ignore-scripts', 'test:live'], { ...UNSET, ...env })

async function serve(t, names) {
  const roundTrip = ({ wire }) => [
    send(wire, wire.toolCallReply({ name: 'get_time', input: { city: 'Paris' } })),
    send(wire, wire.textReply('It is ', '10:42.')),
  ]
  const server = await startServer(inTurn(...names.flatMap((name) => roundTrip(PROTOCOLS[name]))))
  t.after(() => server.close())
  return server
}

test('each protocol gets the endpoint, the key and the model', async (t) => {
  const names = ['google', 'bedrock', 'anthropic', 'responses', 'chat']
  const { url, requests } = await serve(t, names)
  const output = await testLive({
    BELAY_LIVE_PROTOCOL: names.join(', ').toUpperCase(),
    BELAY_LIVE_URL: url,
    BELAY_LIVE_KEY: DUMMY_KEY,
    BELAY_LIVE_MODEL: 'my-model',
  })
  assert.match(output, /pass 5/)
  assert.equal(requests.length, 10)
  for (const { path, headers, body } of requests) {
    assert.ok((path + body).includes('my-model') && JSON.stringify(headers).includes(DUMMY_KEY), path)
  }
})

test('a URL alone tries the three protocols of llama.cpp', async (t) => {
  const { url, requests } = await serve(t, ['chat', 'responses', 'anthropic'])
  await testLive({ BELAY_LIVE_URL: `${url}/v1` })
  const paths = new Set(requests.map(({ path }) => path))
  assert.deepEqual([...paths], ['/v1/chat/completions', '/v1/responses', '/v1/messages'])
})

test('a missing URL or an unknown protocol is named', async () => {
  await assert.rejects(testLive({}), /Set BELAY_LIVE_URL/)
  await assert.rejects(testLive({ BELAY_LIVE_URL: STUB_URL, BELAY_LIVE_PROTOCOL: 'gemini' }), /"gemini".* google/)
})
