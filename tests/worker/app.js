// A React page over threads in a real worker.
import { AgentProvider, useAgent, useAgentContext, useThreads, useTool } from 'belay-agents/react'
import { connectAgent, connectThreads, WorkerError } from 'belay-agents/worker'
import { createElement, StrictMode, useState } from 'react'
import { createRoot } from 'react-dom/client'

function Chat() {
  const [count, setCount] = useState(0)
  useAgentContext('count', count)
  useTool({
    name: 'add',
    description: 'Adds one',
    callback() {
      window.runs++
      setCount(count + 1)
    },
  })
  window.chat = useAgent()
  return null
}

function App({ threads, id }) {
  const { agent } = useThreads(threads, id)
  return createElement(AgentProvider, { agent }, agent && createElement(Chat))
}

Object.assign(window, { connectAgent, WorkerError, runs: 0 })

window.start = async (script) => {
  const url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }))
  const threads = connectThreads(
    () => (window.worker = new Worker(url, { type: 'module', name: window.worker ? 'next' : 'first' })),
  )
  const app = createElement(App, { threads, id: await threads.create() })
  createRoot(document.body.appendChild(document.createElement('div'))).render(createElement(StrictMode, {}, app))
}
