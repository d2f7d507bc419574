import 'belay-agents/inspector'
import { getAgentStore } from 'belay-agents/ui'
import { drawDiagram } from './diagram.js'
import { graph } from './graph.js'

const store = getAgentStore(graph)
const showNodes = drawDiagram(document.querySelector('svg'), graph)
const form = document.querySelector('form')
const { text, send, stop, retry, resume, approve, deny } = form.elements
const asked = () => store.getSnapshot().approvals[0].id

form.onsubmit = (event) => {
  event.preventDefault()
  store.send(text.value)
}
stop.onclick = () => store.stop()
retry.onclick = () => store.retry()
resume.onclick = () => store.resume()
approve.onclick = () => store.approve(asked())
deny.onclick = () => store.deny(asked())
document.querySelector('belay-inspector').agent = graph

store.subscribe(draw)
draw()

function draw() {
  const { messages, reply, nodes, approvals, status, busy } = store.getSnapshot()
  showNodes(nodes)
  document.querySelector('ol').replaceChildren(...(reply ? [...messages, reply] : messages).map(itemFor))
  document.querySelector('[role=status]').textContent = [status.type, status.error?.message].filter(Boolean).join(': ')
  send.disabled = busy || approvals.length > 0
  stop.hidden = !busy
  retry.hidden = status.type !== 'failed'
  resume.hidden = status.type !== 'unfinished'
  approve.hidden = deny.hidden = approvals.length === 0
}

function itemFor({ node = 'you', status, parts }) {
  const item = document.createElement('li')
  item.className = status
  item.appendChild(document.createElement('b')).append(node, ' ')
  for (const part of parts) {
    if (part.type === 'text') item.append(part.text)
    if (part.type === 'tool') item.append(` [${part.name} ${JSON.stringify(part.input ?? {})}: ${part.status}]`)
  }
  return item
}
