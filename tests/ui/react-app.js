// The components of the React tests. The same file is rendered in Node and bundled for the page.
import { Agent } from 'belay-agents'
import { useAgent } from 'belay-agents/react'
import { ScriptedModel } from 'belay-agents/testing'
import { createElement as h, useEffect, useRef } from 'react'

export function createAgent({ faults, ...config } = {}) {
  const model = new ScriptedModel({ replies: () => 'One two three', delayMs: 5, faults })
  return new Agent({ model, messages: [{ role: 'user', content: [{ text: 'Earlier' }] }], ...config })
}

/** With `greeting`, it sends that once on mounting. `onAgent` is told which agent it has. */
export function Chat({ source, greeting, onAgent }) {
  const { messages, reply, status, send, agent } = useAgent(source)
  const hasGreeted = useRef(false)
  useEffect(() => {
    onAgent?.(agent)
    if (greeting && !hasGreeted.current) send(greeting)
    hasGreeted.current = true
  }, [agent, greeting, onAgent, send])

  const lines = (reply ? [...messages, reply] : messages).map(({ id, parts }) =>
    h('p', { key: id, id }, parts[0]?.text),
  )
  return h('section', { className: status.type }, lines)
}
