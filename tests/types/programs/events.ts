import {
  AfterModelCallEvent,
  Agent,
  type AgentResult,
  BeforeToolCallEvent,
  type JSONValue,
  Message,
} from 'belay-agents'
import { typeOf } from './expect.js'

const agent = new Agent()

for await (const event of agent.stream('Hello')) {
  if (event.type === 'modelStreamUpdateEvent' && event.event.type === 'modelContentBlockDeltaEvent') {
    const { delta } = event.event
    if (delta.type === 'textDelta') typeOf(delta.text).is<string>(true)
  }
  if (event.type === 'contentBlockEvent' && event.contentBlock.type === 'toolUseBlock') {
    typeOf(event.contentBlock.input).is<JSONValue>(true)
  }
  if (event.type === 'modelRetryEvent') typeOf(event.discard).is<boolean>(true)
  if (event.type === 'agentResultEvent') typeOf(event.result).is<AgentResult>(true)
  // @ts-expect-error only some events have a result
  event.result
}

agent.addHook(BeforeToolCallEvent, (event) => {
  event.cancel = `No ${event.toolUse.name} today`
  // @ts-expect-error another tool goes in selectedTool
  event.tool = undefined
})
// @ts-expect-error the hook is for another event
agent.addHook(AfterModelCallEvent, (_event: BeforeToolCallEvent) => {})

await agent.invoke([{ text: 'What is this?' }, { image: { format: 'png', source: { bytes: new Uint8Array() } } }])
await agent.invoke([Message.fromMessageData({ role: 'user', content: [{ text: 'Hello' }] })], { limits: { turns: 3 } })
// @ts-expect-error instructions go in systemPrompt
await agent.invoke([{ role: 'system', content: [] }])
// @ts-expect-error there is no such limit
await agent.invoke('Hello', { limits: { seconds: 3 } })

typeOf(agent.appState.get('visits')).is<JSONValue | undefined>(true)
typeOf(agent.appState.get<{ visits: number }>('visits')).is<number | undefined>(true)
