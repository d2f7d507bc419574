import assert from 'node:assert/strict'
import { test } from 'node:test'
import 'belay-agents/background-tasks'
import { boom, calls, reply, says, toolUse } from '../../test-support/agents/script.js'
import { play, settle } from '../../test-support/agents/stage.js'
import { agree } from '../../test-support/strands/compare.js'

/** Block by block, since Belay joins no neighbours, and without times or either SDK's own wording. */
function outline(messages) {
  const text = JSON.stringify(messages.flatMap(({ role, content }) => content.map((block) => [role, block])))
  return text.replace(/"(Background task dispatched|Started in the background)[^"]*"|"\d{4}-\d\d-\d\dT[^"]*"/g, '""')
}

/** The task ends once the model has answered without it. */
const late = (end) => async (stage) => {
  await stage.gate('answered').opened
  await settle()
  return end()
}

const asks = (flag) => reply('toolUse', toolUse('a', 'a1', JSON.stringify({ n: 1, _background_execution: flag })))

for (const [title, backgroundTasks, first, end, count] of [
  ['a task that succeeds', { always: ['a'] }, calls('a'), () => 'late', 3],
  ['a task that throws', { always: ['a'], never: ['b'] }, calls('a'), () => Promise.reject(boom()), 3],
  ['a task that the model chose', true, asks(true), () => ({ found: 1 }), 3],
  ['a call that the model kept in front', true, asks(false), undefined, 2],
  ['a tool that may never go behind', { never: ['*'] }, asks(true), undefined, 2],
]) {
  test(`${title} gives the same events, requests and history`, async () => {
    const { requests } = await agree(async (sdk) => {
      let history, offers
      const { streamed, hooked, requests, toolRuns, outcomes } = await play(sdk, {
        config: { backgroundTasks },
        replies: [first, says('meanwhile'), says('at last')],
        tools: end && { a: late(end) },
        hooks: { afterModelCall: (_, stage, nth) => void (nth === 2 && stage.gate('answered').open()) },
        async drive(stage) {
          await stage.run('hi')
          history = outline(stage.agent.messages)
          offers = stage.request.options.toolSpecs.map(({ name, inputSchema }) => [
            name,
            Object.keys(inputSchema.properties),
          ])
        },
      })
      const kinds = (lines) => lines.map((line) => line.split(' ')[0])
      return {
        streamed: kinds(streamed),
        hooked: kinds(hooked),
        requests: requests.length,
        toolRuns,
        outcomes,
        history,
        offers,
      }
    })
    assert.equal(requests, count)
  })
}
