import { useChat } from '@ai-sdk/react'
import { Agent, SessionManager, tool } from 'belay-agents'
import { AgentChatTransport } from 'belay-agents/ai-sdk'
import { OpenAIModel } from 'belay-agents/models/openai'
import { IndexedDbStorage } from 'belay-agents/storage'
import { createElement, StrictMode } from 'react'
import { createRoot } from 'react-dom/client'

function Chat({ transport, messages }) {
  window.chat = useChat({ transport, messages, resume: true })
  const parts = chat.messages.flatMap((message) => message.parts).filter(({ type }) => type !== 'step-start')
  return createElement('p', {}, `${chat.status}: ${parts.map((part) => part.text ?? part.output).join(' | ')}`)
}

window.start = async (baseURL) => {
  const agent = new Agent({
    model: new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy-key', clientConfig: { baseURL } }),
    tools: [
      tool({
        name: 'count',
        description: 'Counts',
        callback: () => (localStorage.runs = `${localStorage.runs ?? ''}I`),
      }),
    ],
    sessionManager: new SessionManager({ sessionId: 'chat', storage: new IndexedDbStorage(), durable: true }),
  })
  const transport = new AgentChatTransport({ agent })
  const app = createElement(Chat, { transport, messages: await transport.loadMessages() })
  createRoot(document.body.appendChild(document.createElement('div'))).render(createElement(StrictMode, {}, app))
}
