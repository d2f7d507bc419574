// Two models fail at once on one page, for different reasons. Neither may be given the other's diagnosis.
import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { listen } from '../../scripts/lib/http.js'
import { startBrowser } from '../../test-support/browser.js'

let browser
before(async () => {
  browser = await startBrowser({ bundled: ['@ai-sdk/openai', '@ai-sdk/amazon-bedrock'] })
})
after(() => browser?.close())

// Only a provider that is seen to use the global `fetch` is probed.
for (const [kind, corsDiagnosis] of Object.entries({ openai: 'cors', bedrock: undefined, opaque: undefined })) {
  test(`two VercelModels (${kind}), one blocked by the CSP and one by CORS`, async (t) => {
    const servers = await Promise.all([0, 1].map(() => listen((_request, response) => response.end())))
    t.after(() => Promise.all(servers.map((server) => server.close())))
    const urls = servers.map(({ url }) => url)
    const [csp, cors] = await (await browser.newPage()).evaluate(failTogether, { kind, urls })

    assert.equal(csp.diagnosis, 'csp', csp.message)
    assert.ok(csp.message.endsWith(`Add ${urls[0]} to its connect-src.`), csp.message)
    assert.deepEqual([cors.kind, cors.diagnosis], ['connect', corsDiagnosis], cors.message)
    assert.match(cors.message, /CORS/)
    assert.deepEqual([cors.message.includes(urls[0]), cors.message.includes(urls[1])], [false, kind !== 'opaque'])
  })
}

/** Runs in the page. */
async function failTogether({ kind, urls }) {
  const { Agent, ConstantBackoff, DefaultModelRetryStrategy } = await import('belay-agents')
  const { VercelModel } = await import('belay-agents/models/vercel')
  const { createOpenAI } = await import('@ai-sdk/openai')
  const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock')
  const policy = { httpEquiv: 'Content-Security-Policy', content: `connect-src 'self' ${urls[1]}` }
  document.head.append(Object.assign(document.createElement('meta'), policy))

  const providers = {
    openai: (baseURL) => createOpenAI({ baseURL, apiKey: 'dummy-key' }).chat('m'),
    bedrock: (baseURL) => createAmazonBedrock({ baseURL, apiKey: 'dummy-key', region: 'us-west-2' })('m'),
    // As the AI SDK's middleware wraps a model.
    opaque(baseURL) {
      const inner = providers.openai(baseURL)
      return { specificationVersion: 'v4', provider: 'p', modelId: 'm', doStream: (call) => inner.doStream(call) }
    },
  }
  return Promise.all(
    urls.map(async (url, index) => {
      // Jitter would part the two in the same way, but not always on the second attempt.
      const backoff = new ConstantBackoff({ delayMs: index === 0 ? 600 : 50 })
      const retryStrategy = new DefaultModelRetryStrategy({ maxAttempts: 3, backoff })
      const model = new VercelModel({ provider: providers[kind](url) })
      const error = await new Agent({ model, retryStrategy }).invoke('Hi').catch((error) => error)
      return { kind: error.kind, diagnosis: error.diagnosis, message: error.message }
    }),
  )
}
