// Broken set-ups. Each fails with the right class, and a message that names the cause and the remedy.
import assert from 'node:assert/strict'
import { refuse, sendPage, withoutCors } from '../../../test-support/faults/faults.js'
import { allowAll } from '../../../test-support/faults/server.js'
import { DUMMY_KEY } from '../../../test-support/providers/protocols.js'

const DIAGNOSIS_DEADLINE_MS = 13_000

const LIKELY_CAUSES = /Likely causes are CORS, a Content Security Policy \(CSP\), a wrong URL or key/
const LIKELY_CAUSES_IN_NODE = /Likely causes are a wrong URL and a server that is down/

const inPage = ({ engine }) => engine.isPage

export const PERMANENT = [
  {
    name: 'CORS refused',
    appliesTo: inPage,
    async play(stage) {
      await stage.serve({ cors: () => ({}) })
      await assertDiagnosed(stage, 'cors', /CORS is not set up.* allow the origin http:\/\/127\.0\.0\.1:\d+/)
    },
  },
  {
    name: 'a header not allowed',
    appliesTo: inPage,
    async play(stage) {
      await stage.serve({ cors: () => allowAll('content-type') })
      const names = /headers \(.*(authorization|api-key).*\).* Add it to the server's Access-Control-Allow-Headers/
      await assertDiagnosed(stage, 'header-blocked', names)
    },
  },
  {
    name: 'a 401 without CORS headers',
    appliesTo: inPage,
    async play(stage) {
      await stage.serve({ strike: () => withoutCors(refuse('auth', { status: 401 })) })
      await assertDiagnosed(stage, 'reply-hidden', /hidden for lack of CORS headers.* check the key/)
    },
  },
  {
    name: 'a 401 without CORS headers, for the probes too',
    appliesTo: inPage,
    async play(stage) {
      const hidden = withoutCors(refuse('auth', { status: 401 }))
      await stage.serve({ strike: () => hidden, probe: hidden })
      await assertDiagnosed(stage, 'cors', /a wrong key .* can look the same/)
    },
  },
  {
    name: 'a dead port',
    async play(stage) {
      const server = await stage.serve()
      server.down()
      await assertDiagnosed(stage, 'unreachable', /is unreachable.* Check the URL and its port/)
    },
  },
  {
    name: 'a URL without its scheme',
    async play(stage) {
      const { port } = new URL((await stage.serve()).url)
      const url = `localhost:${port}/v1`
      if (stage.isWrapped) return assertDiagnosed(stage, undefined, undefined, { url })
      const { error, attempts } = await stage.run({ url })
      assert.deepEqual([error.name, attempts], ['TypeError', 0])
      assert.match(error.message, /option ".*(url|endpoint)" must be a URL that starts with https:\/\/.*localhost/i)
    },
  },
  refused('a URL with the wrong path', sendPage(404, 'Not Found'), 'ModelError', /HTTP 404.* Check the endpoint's URL/),
  refused('a 200 with an HTML page', sendPage(200, 'My app'), 'ModelError', ({ isWrapped }) =>
    isWrapped ? /URL/ : /an HTML page titled "My app".* Check the endpoint's URL/,
  ),
  refused('a 401', refuse('auth', { status: 401 }), 'ModelAuthError', /HTTP 401.* Check the key/),
  refused('a 400', refuse('badRequest'), 'ModelError', /HTTP 400: .*(invalid|temperature).* Check the model's id/i),
  refused('an empty account', refuse('quota'), 'ModelQuotaError', /Check the account's credit/),
  refused('an overflow that cannot shrink', refuse('overflow'), 'ContextWindowOverflowError', /Shorten the input/),
]

export const CSP = {
  name: 'an endpoint outside connect-src',
  appliesTo: inPage,
  async play(stage) {
    const { url, counts } = await stage.serve()
    await stage.engine.call('restrict', "connect-src 'self'")
    const outcome = await stage.run()
    assertFailedAtOnce(outcome, 'ModelNetworkError', new RegExp(`\\(CSP\\) blocked .* Add ${url} to its connect-src`))
    assert.deepEqual([outcome.error.kind, outcome.error.diagnosis], ['blocked', 'csp'])
    assert.deepEqual(counts, { requests: 0, probes: 0, open: 0 })
  },
}

/** The row for a refusal whose cause is certain. `message` is a pattern, or a function of the stage that gives one. */
function refused(name, fault, errorName, message) {
  async function play(stage) {
    const { counts } = await stage.serve({ strike: () => fault })
    assertFailedAtOnce(await stage.run(), errorName, typeof message === 'function' ? message(stage) : message)
    assert.deepEqual([counts.requests, counts.probes], [1, 0])
  }
  return { name, play }
}

function assertFailedAtOnce({ error, attempts, retries }, name, message) {
  assert.deepEqual([error?.name, error?.isModelError, attempts, retries], [name, true, 1, []], error?.message)
  assert.match(error.message, message)
  assert.ok(!error.message.includes(DUMMY_KEY))
}

/** With no URL to probe, `VercelModel` can only list the likely causes. */
async function assertDiagnosed(stage, diagnosis, message, scene) {
  const { error, keptTryingMs } = await stage.run(scene)
  assert.deepEqual([error?.name, error?.kind], ['ModelNetworkError', 'connect'], error?.message)
  assert.match(error.message, /Failed to fetch|NetworkError when|Load failed|fetch failed|Cannot connect/)
  assert.equal(error.diagnosis, stage.isWrapped ? undefined : diagnosis, error.message)
  assert.match(error.message, stage.isWrapped ? (inPage(stage) ? LIKELY_CAUSES : LIKELY_CAUSES_IN_NODE) : message)
  assert.ok(keptTryingMs > 0 && keptTryingMs <= DIAGNOSIS_DEADLINE_MS, `It kept trying for ${keptTryingMs} ms.`)
  if (stage.isWrapped || !inPage(stage)) assert.equal(stage.server.counts.probes, 0)
}
