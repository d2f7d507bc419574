// What each fault has to do to a run, and the run itself. Works in Node and in a page.
import { Agent, ConstantBackoff, DefaultModelRetryStrategy, NullConversationManager, tool } from 'belay-agents'
import { flakyFetch, ScriptedModel } from 'belay-agents/testing'
import { answerReply, callReply, lookUp, TOOL_NAME } from '../../test-support/faults/script.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

export const PROMPT = 'ropes'
export const NATIVE = ['bedrock', 'chat', 'responses', 'anthropic', 'google']

const STALLED = { error: 'ModelNetworkError stalled', stalls: true }

/** Each has the `error` that an attempt ends in, if any, and whether that is `final`. */
export const CASES = [
  { fault: 'ok' },
  { fault: 'trickle' },
  { fault: 'linger' },
  { fault: 'reset', error: 'ModelNetworkError connect' },
  { fault: 'drop', error: 'ModelNetworkError dropped', streams: true },
  { fault: 'cut', error: 'ModelNetworkError truncated', streams: true },
  { fault: 'corrupt', error: 'ModelNetworkError truncated', streams: true },
  { fault: 'streamError', error: 'ModelServerError', streams: true },
  { fault: { type: 'cut', afterEvents: 0 }, error: 'ModelNetworkError truncated' },
  { fault: { type: 'drop', afterEvents: 1000 }, error: 'ModelNetworkError dropped', streams: true },
  { fault: 'stall', ...STALLED },
  { fault: 'hang', ...STALLED },
  { fault: 429, error: 'ModelThrottledError' },
  { fault: { status: 429, retryAfterMs: 20 }, error: 'ModelThrottledError after 20' },
  { fault: 500, error: 'ModelServerError' },
  { fault: 503, error: 'ModelServerError' },
  { fault: 529, error: 'ModelThrottledError' },
  { fault: 400, error: 'ModelError', final: true },
  { fault: 401, error: 'ModelAuthError', final: true },
  { fault: 402, error: 'ModelQuotaError', final: true },
  { fault: 'html', error: 'ModelError', final: true },
  { fault: 'overflow', error: 'ContextWindowOverflowError', final: true },
]

const describe = ({ name, kind, retryAfterMs }) =>
  [name, kind, retryAfterMs && `after ${retryAfterMs}`].filter(Boolean).join(' ')

/** Meets the fault in both calls of a run. `name` is a protocol, served at `url`, or `scripted`. */
export async function runCase(name, url, { fault, stalls }) {
  const faults = [fault, 'ok', fault]
  const model =
    name === 'scripted' ? scripted(faults) : await PROTOCOLS[name].belay({ url, fetch: flakyFetch({ faults }) })
  const inputs = []
  const agent = new Agent({
    model,
    tools: [tool(lookUp(inputs))],
    conversationManager: new NullConversationManager(),
    retryStrategy: new DefaultModelRetryStrategy({ backoff: new ConstantBackoff({ delayMs: 1 }) }),
  })
  const seen = { retried: [], inputs, shown: '', discarded: '' }
  let draft = ''
  let attempts = 0
  try {
    for await (const event of agent.stream(PROMPT)) {
      // Only an attempt that is meant to stall is impatient, so a slow machine cannot stall another.
      if (event.type === 'beforeModelCallEvent' && stalls) {
        model.updateConfig({ stallTimeoutMs: faults[attempts++] === fault ? 50 : 600_000 })
      }
      if (event.event?.delta?.type === 'textDelta') draft += event.event.delta.text
      if (event.type === 'modelRetryEvent') seen.retried.push(describe(event.error))
      if (event.type === 'modelRetryEvent' && event.discard) [seen.discarded, draft] = [seen.discarded + draft, '']
      if (event.type === 'modelMessageEvent') [seen.shown, draft] = [seen.shown + draft, '']
    }
  } catch (error) {
    seen.failed = describe(error)
  }
  return seen
}

function scripted(faults) {
  const textOf = ({ deltas }) => deltas.join('')
  const call = { text: textOf(callReply(PROMPT)), toolCalls: [{ name: TOOL_NAME, input: { topic: PROMPT } }] }
  return new ScriptedModel({ replies: [call, textOf(answerReply(`all about ${PROMPT}`))], faults })
}
