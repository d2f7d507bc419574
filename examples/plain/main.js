import { getAgentStore } from 'belay-agents/ui'
import { createAgent } from './agent.js'

const store = getAgentStore(createAgent())
const form = document.querySelector('form')
const { text, send, stop, retry } = form.elements

form.onsubmit = (event) => {
  event.preventDefault()
  store.send(text.value)
  form.reset()
}
stop.onclick = () => store.stop()
retry.onclick = () => store.retry()

store.subscribe(draw)
draw()

function draw() {
  const { messages, reply, status, busy } = store.getSnapshot()
  document.querySelector('ol').replaceChildren(...(reply ? [...messages, reply] : messages).map(itemFor))
  document.querySelector('[role=status]').textContent = status.error
    ? `${status.type}: ${status.error.message}`
    : status.type
  send.disabled = busy
  stop.hidden = !busy
  retry.hidden = status.type !== 'failed'
}

function itemFor({ role, status, parts }) {
  const item = document.createElement('li')
  item.className = `${role} ${status}`
  for (const part of parts) {
    if (part.type === 'text') item.append(part.text)
    if (part.type === 'tool') item.append(`[${part.name}: ${part.status}]`)
  }
  return item
}
