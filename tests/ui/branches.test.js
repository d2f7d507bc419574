// Going back: edit, regenerate and switchBranch.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, SessionManager, SlidingWindowConversationManager } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { InMemoryStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { GoalLoop } from 'belay-agents/vended-plugins/goal'
import { z } from 'zod'
import * as responses from '../../test-support/providers/responses-wire.js'
import { copyOf } from '../../test-support/storage.js'
import { countingTool, heard, idOf, kept, loaded, screen, scripted, sessionIn, shout } from './support.js'

for (const kind of ['no', 'a plain', 'a durable']) {
  const session = (storage) => (kind === 'no' ? {} : sessionIn(storage, kind === 'a durable'))

  /** Gives a function that gives the tab as a reload leaves it, which with no session is the same tab. */
  function reloading(open) {
    let storage = new InMemoryStorage()
    let tab
    return async () => {
      if (tab && kind === 'no') return tab
      const before = tab && kept(tab.store)
      storage = await copyOf(storage)
      tab = open(session(storage))
      await loaded(tab.store)
      if (before) assert.deepEqual(kept(tab.store), before)
      return tab
    }
  }

  test(`with ${kind} session, an edit beyond the window gives the model the window that it had there`, async () => {
    const window = () => new SlidingWindowConversationManager({ windowSize: 2 })
    const reload = reloading((config) => scripted(shout, { ...config, conversationManager: window() }))
    let { agent, model, store } = await reload()
    for (const input of 'abcde') await store.send(input)
    agent.appState.set('count', 5)
    const [c, whole] = [idOf(store, 'c'), screen(store)]
    await store.edit(c, 'x')
    assert.deepEqual(heard(model.calls.at(-1)), ['b', 'B', 'x'])
    assert.deepEqual(screen(store), [...whole.slice(0, 4), 'user: x', 'assistant: X'])
    assert.deepEqual(store.getSnapshot().messages[4].siblings, [c, idOf(store, 'x')])
    assert.equal(agent.appState.get('count'), 5)

    await (await reload()).store.switchBranch(c)
    ;({ agent, model, store } = await reload())
    assert.deepEqual([screen(store), heard(agent)], [whole, ['e', 'E']])
    await store.edit(idOf(store, 'a'), 'y')
    assert.deepEqual([heard(model.calls.at(-1)), screen(store)], [['y'], ['user: y', 'assistant: Y']])
    await reload()
  })

  test(`with ${kind} session, regenerate repeats no tool that finished before the reply`, async () => {
    const work = countingTool('work')
    const replies = [{ toolCalls: [{ name: 'work' }] }, 'One', 'Two', 'Three']
    const reload = reloading((config) => scripted(() => replies.shift(), { ...config, tools: [work.tool] }))
    await (await reload()).store.send('Go')
    await (await reload()).store.regenerate()
    const { model, store } = await reload()
    await store.regenerate(idOf(store, 'Two'))
    assert.deepEqual(heard(model.calls.at(-1)), ['Go', 'work()', '<toolResultBlock>'])
    const { siblings } = store.getSnapshot().messages[2]
    const versions = []
    for (const id of siblings) versions.push(await store.switchBranch(id).then(() => screen(store).at(-1)))
    assert.deepEqual([versions, work.runs], [['assistant: One', 'assistant: Two', 'assistant: Three'], 1])
  })

  test(`with ${kind} session, a stateful model goes on from the response that came before`, async () => {
    const requests = []
    const fetch = async (_, { body }) => {
      const id = `r${requests.push(JSON.parse(body))}`
      return responses.response(responses.reply({ id, deltas: [id] }))
    }
    const clientConfig = { baseURL: 'http://127.0.0.1/v1', fetch }
    const reload = reloading((config) => {
      const model = new OpenAIModel({
        api: 'responses',
        stateful: true,
        modelId: 'test',
        apiKey: 'dummy-key',
        clientConfig,
      })
      return { store: getAgentStore(new Agent({ model, ...config })) }
    })
    const act = async (action) => action((await reload()).store)
    await act((store) => store.send('a'))
    await act((store) => store.send('b'))
    await act((store) => store.regenerate())
    await act((store) => store.edit(idOf(store, 'a'), 'x'))
    await act((store) => store.switchBranch(store.getSnapshot().messages[0].siblings[0]))
    await act((store) => store.send('c'))
    assert.deepEqual(
      requests.map(({ previous_response_id, input }) => [
        previous_response_id,
        ...input.map(({ content }) => content[0].text ?? content),
      ]),
      [
        [undefined, 'a'],
        ['r1', 'b'],
        ['r1', 'b'],
        [undefined, 'x'],
        ['r3', 'c'],
      ],
    )
  })

  test(`with ${kind} session, a paused run waits on the branch that is left`, async () => {
    const [read, pay] = [countingTool('read'), countingTool('pay')]
    const replies = [{ toolCalls: [{ name: 'read' }, { name: 'pay' }] }, 'Other', 'Paid']
    const guards = () => ({
      tools: [read.tool, pay.tool],
      interventions: [new HumanInTheLoop({ allowedTools: ['read'] })],
    })
    const reload = reloading((config) => scripted(() => replies.shift(), { ...config, ...guards() }))
    let { store } = await reload()
    await store.send('a')
    const a = idOf(store, 'a')
    await store.edit(a, 'b')
    assert.deepEqual([screen(store), store.getSnapshot().approvals], [['user: b', 'assistant: Other'], []])
    await (await reload()).store.switchBranch(a)
    ;({ store } = await reload())
    assert.deepEqual(screen(store), ['user: a', 'assistant (pending): [read success] | [pay paused]'])
    await store.approve(store.getSnapshot().approvals[0].id)
    await store.switchBranch(store.getSnapshot().messages[0].siblings[1])
    await store.switchBranch(a)
    assert.deepEqual(
      [screen(store).at(-1), store.getSnapshot().status.type, read.runs, pay.runs],
      ['assistant: Paid', 'idle', 1, 1],
    )
  })
}

test('a new version that fails before its first word still leads back to the old one', async () => {
  const { store } = scripted(['One', 'Two'], { faults: ['ok', 503], retryStrategy: null })
  await store.send('Go')
  const one = idOf(store, 'One')
  await store.regenerate()
  assert.deepEqual(
    [screen(store), store.getSnapshot().messages[1].siblings[0]],
    [['user: Go', 'assistant (failed): '], one],
  )
  await store.retry()
  assert.deepEqual(store.getSnapshot().messages[1].siblings, [one, idOf(store, 'Two')])
})

test('a stopped reply, and input that was never taken, can be asked for again', async () => {
  const { store } = scripted(shout)
  await Promise.all([store.send('a'), store.stop()])
  await store.regenerate()
  assert.deepEqual(screen(store), ['user: a', 'assistant: A'])
})

test('an edit shows at once, and a wrong call changes nothing', async () => {
  const { store } = scripted(shout)
  await store.send('a')
  const [a, reply] = store.getSnapshot().messages
  const before = store.getSnapshot()
  await assert.rejects(store.edit('none', 'x'), /edit: there is no message with the id "none"/)
  await assert.rejects(store.edit(reply.id, 'x'), /must be the user's, but it is the assistant's/)
  await assert.rejects(store.regenerate(a.id), /must be the assistant's/)
  await assert.rejects(store.switchBranch({}), /the id of a message, but got an object/)
  await store.edit(a.id, ' ')
  assert.equal(store.getSnapshot(), before)

  const edited = store.edit(a.id, 'b')
  assert.deepEqual(screen(store), ['user (pending): b'])
  await assert.rejects(store.switchBranch(a.id), /a run is going on/)
  await edited
})

test('a session with no keys keeps the history of the branch that is shown', async () => {
  const saved = []
  const snapshot = { saveSnapshot: async (given) => saved.push(given.snapshot), loadSnapshot: async () => saved.at(-1) }
  const open = () => scripted(shout, { sessionManager: new SessionManager({ storage: { snapshot } }) }).store
  const store = open()
  await store.send('a')
  const a = idOf(store, 'a')
  await store.edit(a, 'b')
  await store.switchBranch(a)
  const later = open()
  await loaded(later)
  assert.deepEqual(screen(later), ['user: a', 'assistant: A'])
})

test('a structured output is asked for again without the old one, which stays as a version', async () => {
  const gives = (n) => ({ toolCalls: [{ name: 'strands_structured_output', input: { n } }] })
  const { store, model } = scripted([gives(1), gives(2)], { structuredOutputSchema: z.object({ n: z.number() }) })
  await store.send('a')
  await store.regenerate()
  const { output, messages } = store.getSnapshot()
  assert.deepEqual([output, heard(model.calls[1])], [{ n: 2 }, ['a']])
  await store.switchBranch(messages.at(-1).siblings[0])
  assert.deepEqual(store.getSnapshot().output, { n: 1 })
})

test("a reply to a goal's feedback is asked for again with that feedback, also if it was cut off", async () => {
  for (const faults of [[], ['ok', 'drop']]) {
    const storage = new InMemoryStorage()
    const goal = new GoalLoop({
      goal: (reply) => reply.content[0].text !== 'Poor' || { passed: false, feedback: 'Better' },
      resumePromptTemplate: (feedback) => feedback,
      maxAttempts: 2,
    })
    let count = 0
    const replies = ({ messages }) => (messages.length === 1 ? 'Poor' : `Good ${++count}`)
    const { store, model, agent } = scripted(replies, {
      faults,
      retryStrategy: null,
      plugins: [goal],
      ...sessionIn(storage),
    })
    await store.send('a')
    assert.equal(store.getSnapshot().status.type, faults[1] ? 'failed' : 'idle')
    for (const _ of [1, 2]) {
      await store.regenerate()
      assert.deepEqual(heard(model.calls.at(-1)), ['a', 'Poor', 'Better'])
      assert.deepEqual(screen(store), ['user: a', 'assistant: Poor', `assistant: Good ${count}`])
    }
    await store.switchBranch(store.getSnapshot().messages[2].siblings.at(-2))
    assert.deepEqual(heard(agent), ['a', 'Poor', 'Better', `Good ${count - 1}`])
    const reloaded = scripted([], sessionIn(storage)).store
    await loaded(reloaded)
    assert.deepEqual(kept(reloaded), kept(store))
  }
})
