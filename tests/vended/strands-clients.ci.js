// Strands' classes that Belay leaves out, with a Belay agent and a loopback server.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { S3Client } from '@aws-sdk/client-s3'
import { A2AAgent } from '@strands-agents/sdk/a2a'
import { S3Storage } from '@strands-agents/sdk/storage'
import * as belay from 'belay-agents'
import { listen } from '../../scripts/lib/http.js'
import { agentOf, toolOf, transcript } from '../../test-support/agents/agents.js'
import { call } from './helpers.js'

test('S3Storage keeps a session, durable or not', async (t) => {
  const objects = new Map()
  const bucket = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, bucket.url)
    const key = decodeURIComponent(pathname.slice('/bucket/'.length))
    if (request.method === 'PUT') objects.set(key, Buffer.concat(await request.toArray()))
    if (request.method === 'DELETE') objects.delete(key)
    if (request.method !== 'GET') return response.end()
    if (objects.has(key)) return response.end(objects.get(key))
    if (key) return response.writeHead(404).end('<Error><Code>NoSuchKey</Code></Error>')
    const keys = [...objects.keys()].filter((key) => key.startsWith(searchParams.get('prefix') ?? '')).sort()
    const contents = keys.map((key) => `<Contents><Key>${key}</Key></Contents>`).join('')
    response.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${contents}</ListBucketResult>`)
  })
  t.after(bucket.close)
  const credentials = { accessKeyId: 'dummy', secretAccessKey: 'dummy' }
  const s3Client = new S3Client({
    endpoint: bucket.url,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials,
    defaultsMode: 'standard',
  })
  for (const durable of [false, true]) {
    const open = () => {
      const storage = new S3Storage('bucket', { s3Client })
      return agentOf(belay, [], {
        sessionManager: new belay.SessionManager({ sessionId: `s-${durable}`, storage, durable }),
      })
    }
    await open().invoke('Hi')
    const agent = open()
    await agent.initialize()
    assert.deepEqual(transcript(agent.messages), ['user: Hi', 'assistant: done'])
  }
})

test('A2AAgent answers from inside a tool', async (t) => {
  const peer = await listen(async (request, response) => {
    const send = (json) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(json))
    if (request.method === 'GET')
      return send({ name: 'Echo', url: peer.url, protocolVersion: '0.3.0', capabilities: {} })
    const { id, params } = JSON.parse(Buffer.concat(await request.toArray()))
    send({ jsonrpc: '2.0', id, result: { ...params.message, role: 'agent' } })
  })
  t.after(peer.close)
  const remote = new A2AAgent({ url: peer.url })
  const tools = [toolOf(belay, 'remote', async ({ question }) => String(await remote.invoke(question)))]
  const agent = agentOf(belay, [call('remote', { question: 'Anyone there?' })], { tools })
  await agent.invoke('Go')
  assert.equal(transcript(agent.messages)[2], 'user: Anyone there?')
})
