// The JavaScript half of in_browser.rs.

/** Answers a tool call, then meets `fault`, then answers in words. */
export function flakyBedrock(fault, patchGlobal) {
  const fetchedAt = []
  const realFetch = globalThis.fetch
  async function flaky() {
    const attempt = fetchedAt.push(performance.now())
    const bedrock = await import('/target/test-support/bedrock-wire.js')
    if (attempt === 1) return bedrock.response(bedrock.toolCallReply({ id: 't1', name: 'get_time', input: {} }))
    const answer = bedrock.textReply('I may ', 'not look.')
    if (attempt > 2) return bedrock.response(answer)
    if (fault === 'chromium') throw new TypeError('Failed to fetch')
    if (fault === 'firefox') throw new TypeError('NetworkError when attempting to fetch resource.')
    if (fault === 'abort') throw AbortSignal.abort().reason
    const start = answer.slice(0, 2)
    const pull = (body) => (start.length ? body.enqueue(start.shift()) : body.error(new TypeError('network error')))
    return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }))
  }
  if (patchGlobal) globalThis.fetch = flaky

  const settings = {
    protocol: 'bedrock',
    config: { modelId: 'test-model' },
    connection: { baseUrl: 'http://127.0.0.1:1', region: 'us-west-2' },
    credentials: { accessKeyId: 'dummy-id', secretAccessKey: 'dummy-secret' },
  }
  return {
    fetchedAt,
    restore() {
      globalThis.fetch = realFetch
    },
    nativeCall: (history) => ({
      history: { json: history, mediaCount: 0 },
      settings: () => JSON.stringify(settings),
      fetch: patchGlobal ? undefined : flaky,
      newError: (fields, cause) => ({ ...fields, cause: String(cause) }),
    }),
  }
}

/** An error that the engine itself made, or that a hostile library might. */
export async function realFailure(kind) {
  const revoked = URL.createObjectURL(new Blob())
  URL.revokeObjectURL(revoked)
  const timeout = AbortSignal.timeout(0)
  await new Promise((resolve) => timeout.addEventListener('abort', resolve))
  const failures = {
    fetch: () => fetch(revoked),
    wrapped: () => fetch(revoked).catch((cause) => Promise.reject(new Error('outer', { cause }))),
    abort: () => fetch(location.href, { signal: AbortSignal.abort() }),
    timeout: () => fetch(location.href, { signal: timeout }),
    bug: async () => location.missing(),
    async cycle() {
      const error = new Error('round')
      throw Object.assign(error, { cause: error })
    },
    async hostile() {
      throw new Proxy({}, { get: () => location.missing() })
    },
  }
  return failures[kind]().catch((error) => ({ error }))
}
