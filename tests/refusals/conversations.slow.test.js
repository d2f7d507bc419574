// Random conversations, against servers that refuse content and schemas by random rules.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager, tool } from 'belay-agents'
import { InMemoryStorage } from 'belay-agents/storage'
import { plain } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'
import { seeded } from '../../test-support/random.js'
import { image, mark, pdf, refusing, startPickyServer } from './picky-server.js'

const SEEDS = Number(process.env.BELAY_SEEDS ?? 12)
const TURNS = 8

const WORDINGS = ['Bad request', 'Ungültige Anfrage', 'Invalid tool schema']
/** For media of any kind, so they often mislead. */
const MEDIA_WORDINGS = [...WORDINGS, 'Could not process image', 'Invalid file']

/** Each makes an item from its name, and gives the text that shows it in a request. */
const ATTACHMENTS = [
  (name) => [image(name), mark(name)],
  (name) => [pdf(name), mark(name)],
  (name) => [{ text: `<${name}>` }, `<${name}>`],
]
const RESULTS = [
  ...ATTACHMENTS.slice(0, 2),
  (name) => [`<${name}>`, `<${name}>`],
  (name) => [{ found: `<${name}>` }, `<${name}>`],
]
const SCHEMAS = [
  (name) => [{ type: 'object', properties: { a: { type: 'string', format: name } } }, `"format":"${name}"`],
  (name) => [{ type: 'object', properties: { a: { type: 'string', title: name } } }, `"title":"${name}"`],
  // No form of this one is taken.
  (name) => [{ type: 'object', properties: { [name]: { type: 'string' } } }, name],
]

async function play(t, protocol, seed) {
  const { pick } = seeded(seed)
  const server = await startPickyServer(t, protocol)
  const innocent = []
  let made = 0
  /** One item in four is refused from now on, in any words. */
  const make = (kinds) => {
    const [item, sign] = pick(kinds)(`item${made++}x`)
    const [wordings, statuses] = item.image || item.document ? [MEDIA_WORDINGS, [400, 413]] : [WORDINGS, [400, 422]]
    if (pick([true, false, false, false])) server.rules.push(refusing(sign, pick(wordings), pick(statuses)))
    else innocent.push(sign)
    return item
  }

  const others = [1, 2].map((n) =>
    tool({ name: `other${n}`, description: 'A tool.', inputSchema: make(SCHEMAS), callback: () => 1 }),
  )
  const tools = [...others, tool({ name: 'fetch', description: 'A tool.', callback: () => make(RESULTS) })]
  const [storage, durable] = [new InMemoryStorage(), pick([true, false])]
  const open = async () => {
    const agent = new Agent({
      model: await server.model(),
      tools,
      sessionManager: new SessionManager({ storage, durable }),
    })
    await agent.initialize()
    return agent
  }

  let agent = await open()
  const failures = []
  const ask = async (input) => {
    const before = plain(agent.messages)
    const error = await agent.invoke(input).then(
      () => undefined,
      (error) => error,
    )
    if (error) failures.push(error.message)
    assert.ok(
      failures.length <= server.rules.length,
      `${server.rules.length} items were refused:\n${failures.join('\n')}`,
    )
    const after = plain(agent.messages)
    assert.deepEqual(after.slice(0, before.length), before)
    if (pick([true, false, false])) agent = await open()
    assert.deepEqual(plain(agent.messages), after)
    return !error
  }
  for (let turn = 0; turn < TURNS; turn++) {
    await ask(pick([() => 'Call fetch', () => [make(ATTACHMENTS), make(ATTACHMENTS), { text: 'Look' }]])())
  }
  while (!(await ask('Hello')));

  server.requests.length = 0
  assert.ok(await ask('Hello again'))
  assert.equal(server.requests.length, 1)
  // Bedrock holds five documents at most.
  const [{ body }] = server.requests
  if (!body.includes('may hold only'))
    assert.deepEqual(
      innocent.filter((sign) => !body.includes(sign)),
      [],
    )
}

for (const [index, protocol] of Object.values(PROTOCOLS).entries()) {
  test(`${protocol.name}: a refused item fails one run at most, and nothing else is lost or left out`, async (t) => {
    for (let seed = index * 1000 + 1; seed <= index * 1000 + SEEDS; seed++) {
      await play(t, protocol, seed).catch((cause) =>
        assert.fail(new Error(`Seed ${seed}: ${cause.message}`, { cause })),
      )
    }
  })
}
