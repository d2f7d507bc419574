// Any schedule of faults and cancels leaves a valid history and runs no tool twice, in the built package.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, ConstantBackoff, DefaultModelRetryStrategy, ModelError, tool } from 'belay-agents'
import { flakyFetch } from 'belay-agents/testing'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { seeded, spread } from '../../test-support/random.js'

const SEEDS = 40
const PROMPTS = ['first', 'second', 'third']
const IN_MID_REPLY = ['drop', 'cut', 'corrupt', 'streamError', 'stall']
const OTHER_FAULTS = ['reset', 'hang', 'html', 400, 401, 429, 500, 503]
const WAYS_TO_STOP = ['cancel', 'signal', 'break', 'cancel in a tool', 'none', 'none']

/** Calls two tools, then one, then answers. The same history gets the same calls, so a repeat has the same input. */
function replyTo(turns) {
  const asked = turns.findLastIndex(({ role, texts }) => role === 'user' && texts.length > 0)
  // On Chat Completions, prompts that had no reply are the lines of one text.
  const [prompt, round] = [turns[asked].texts.at(-1).split('\n').at(-1), (turns.length - 1 - asked) / 2]
  const jobs = ['a', 'b'].slice(round).map((letter) => `${prompt}_${round}${letter}`)
  return { deltas: ['Begin ', prompt, ' end.'], calls: jobs.map((job) => ({ name: 'work', id: job, input: { job } })) }
}

/** Leaving the stream drops the tool turn that is under way, so the jobs in `mayBeDropped` need no result. */
function assertValid(messages, ran, mayBeDropped) {
  const blocks = (message, type) => message?.content.filter((block) => block.type === type) ?? []
  const ids = (message, type) => blocks(message, type).map(({ toolUseId }) => toolUseId)
  for (let index = 0; index <= messages.length; index++) {
    assert.deepEqual(ids(messages[index], 'toolResultBlock'), ids(messages[index - 1], 'toolUseBlock'))
  }
  for (const message of messages.filter(({ role }) => role === 'assistant')) {
    for (const { text } of blocks(message, 'textBlock')) assert.match(text, /^Begin \w+ end\.$|^Cancelled/)
  }
  assert.deepEqual(ran, [...new Set(ran)], 'a tool ran twice')
  const results = messages.flatMap((message) => blocks(message, 'toolResultBlock'))
  const recorded = results.filter(({ status }) => status === 'success').map(({ content }) => content[0].text)
  const expected = ran.filter((job) => recorded.includes(job) || !mayBeDropped.includes(job))
  assert.deepEqual(recorded.toSorted(), expected.toSorted(), 'the history does not say which tools ran')
}

/** Plays one conversation, and gives how each of its invocations ended. */
async function play(protocol, seed) {
  const { below, pick } = seeded(spread(seed))
  const ran = []
  const mayBeDropped = []
  let isCalm = false
  let stop

  function faults() {
    if (isCalm || below(5) < 3) return 'ok'
    const fault = below(2) ? pick(OTHER_FAULTS) : { type: pick(IN_MID_REPLY), afterEvents: below(12) }
    // Only a cancel ends these in good time.
    const { controller } = stop
    if (fault === 'hang' || fault.type === 'stall') setTimeout(() => controller.abort())
    return fault
  }
  async function callback({ job }) {
    ran.push(job)
    if (stop.way === 'cancel in a tool' && below(2)) agent.cancel()
    if (below(2)) await new Promise(setImmediate)
    return job
  }
  const { wire, turns } = protocol
  const serve = async (_url, { body }) => wire.response(wire.reply(replyTo(turns(JSON.parse(body)))))
  const agent = new Agent({
    model: await protocol.belay({ fetch: flakyFetch({ faults, fetch: serve }) }),
    tools: [tool({ name: 'work', description: 'Does a job.', callback })],
    toolExecutor: pick(['sequential', 'concurrent']),
    retryStrategy: new DefaultModelRetryStrategy({ maxAttempts: 3, backoff: new ConstantBackoff({ delayMs: 1 }) }),
  })

  async function invoke(prompt, way) {
    stop = { way, controller: new AbortController() }
    let eventsLeft = below(60)
    for await (const event of agent.stream(prompt, { cancelSignal: stop.controller.signal })) {
      if (event.type === 'agentResultEvent') return event.result.stopReason
      if (eventsLeft-- !== 0) continue
      if (way === 'break') return 'left'
      if (way === 'cancel') agent.cancel()
      if (way === 'signal') stop.controller.abort()
    }
  }

  const endings = []
  for (const prompt of PROMPTS) {
    const failed = (error) => (error instanceof ModelError ? 'failed' : Promise.reject(error))
    endings.push(await invoke(prompt, pick(WAYS_TO_STOP)).catch(failed))
    const lastTurn = ran.at(-1)?.slice(0, -1)
    if (endings.at(-1) === 'left')
      mayBeDropped.push(...ran.filter((job) => job.startsWith(prompt) && job.startsWith(lastTurn)))
    assertValid(agent.messages, ran, mayBeDropped)
  }
  isCalm = true
  assert.equal(await invoke('last', 'none'), 'endTurn')
  assert.deepEqual(ran.slice(-3), ['last_0a', 'last_0b', 'last_1b'])
  assertValid(agent.messages, ran, mayBeDropped)
  return endings
}

for (const [index, name] of ['bedrock', 'chat', 'responses', 'anthropic', 'google'].entries()) {
  test(`on ${name}, any schedule of faults and cancels leaves a valid history and runs no tool twice`, async () => {
    const endings = new Set()
    for (let seed = index * SEEDS; seed < (index + 1) * SEEDS; seed++) {
      const named = (cause) => assert.fail(new Error(`Seed ${seed}: ${cause.message}`, { cause }))
      for (const ending of await play(PROTOCOLS[name], seed).catch(named)) endings.add(ending)
    }
    assert.deepEqual([...endings].sort(), ['cancelled', 'endTurn', 'failed', 'left'])
  })
}
