import { AgentProvider, ToolCall, useAgent, useAgentContext, useThreads, useTool } from 'belay-agents/react'
import { createElement as h, StrictMode, startTransition, useEffect, useState, version } from 'react'
import { createRoot, hydrateRoot } from 'react-dom/client'
import { renderToString } from 'react-dom/server'
import { addOptions, cardText, control, noThreads, partsOf } from './shared.js'

function Counter({ name }) {
  const [count, setCount] = useState(0)
  // Passed on by an effect, so the model is right only if two commits are waited for.
  const [echo, setEcho] = useState(0)
  useEffect(() => setEcho(count), [count])
  useAgentContext(`Counter ${name}`, echo)
  useTool({
    ...addOptions(name, count),
    callback: async ({ by }) => {
      await control.held
      if (by < 0) startTransition(() => setCount(count + by))
      else setCount(count + by)
      return `${name} was ${count}`
    },
    render: (call) => card(cardText(name, count, call), call),
  })
  return h('output', null, count)
}

const card = (text, { approval, approve, deny }) =>
  h(
    'div',
    null,
    h('p', null, text),
    approval && h('input'),
    approval && h('button', { type: 'button', onClick: approve }, 'Approve'),
    approval && h('button', { type: 'button', onClick: deny }, 'Deny'),
  )

function Chat() {
  const { messages, reply, status, send, resume } = useAgent()
  useEffect(() => void resume(), [resume])
  const fallback = (call) => card(`${call.name}: ${call.status}`, call)
  return h(
    'section',
    { className: status.type },
    partsOf(messages, reply).map(({ key, part }) =>
      part.type === 'tool' ? h(ToolCall, { key, part, fallback }) : h('p', { key }, part.text),
    ),
    h('button', { type: 'button', onClick: () => send('Go') }, 'Send'),
    !version.startsWith('18.') && h('form', { action: () => send('Go') }, h('button', { type: 'submit' }, 'Submit')),
  )
}

function App({ agent: given, threads: source = noThreads, threadId, counters = [] }) {
  const { threads, agent: opened, openError } = useThreads(source, threadId)
  const agent = given ?? opened
  return h(
    AgentProvider,
    { agent },
    counters.map((name) => h(Counter, { key: name, name })),
    agent && h(Chat),
    threads.map(({ id, title }) => h('li', { key: id }, title)),
    openError && h('em', null, openError.message),
  )
}

const strict = (props) => h(StrictMode, null, h(App, props))

export const renderOnServer = (props) => renderToString(strict(props))

export function start(element, props) {
  const hydrates = element.hasChildNodes()
  const root = hydrates ? hydrateRoot(element, strict(props)) : createRoot(element)
  if (!hydrates) root.render(strict(props))
  return { update: (changes) => root.render(strict(Object.assign(props, changes))), stop: () => root.unmount() }
}
