import { getAgentStore } from 'belay-agents/ui'
import { agent } from './agent.js'

// `data-belay-exclude` keeps the agent from reading this panel, and from pressing Approve itself.
document.body.insertAdjacentHTML(
  'beforeend',
  `<aside aria-label="Assistant" data-belay-exclude>
    <ol></ol>
    <p role="status"></p>
    <form>
      <input name="text" aria-label="Message" value="Order a rope for Ada in Bergen" size="30" autocomplete="off" required>
      <button name="send">Send</button>
      <button name="approve" type="button">Approve</button>
      <button name="deny" type="button">Deny</button>
      <button name="stop" type="button">Stop</button>
      <button name="retry" type="button">Retry</button>
    </form>
  </aside>`,
)

const store = getAgentStore(agent)
const panel = document.querySelector('aside')
const form = panel.querySelector('form')
const { text, send, approve, deny, stop, retry } = form.elements
const asked = () => store.getSnapshot().approvals[0].id

form.onsubmit = (event) => {
  event.preventDefault()
  store.send(text.value)
}
approve.onclick = () => store.approve(asked())
deny.onclick = () => store.deny(asked())
stop.onclick = () => store.stop()
retry.onclick = () => store.retry()

store.subscribe(draw)
draw()

function draw() {
  const { messages, reply, approvals, status, busy } = store.getSnapshot()
  // The run was cut off, most often because the agent itself has loaded this page.
  if (status.type === 'unfinished') store.resume()

  panel.querySelector('ol').replaceChildren(...(reply ? [...messages, reply] : messages).map(itemFor))
  panel.querySelector('[role=status]').textContent = approvals[0]?.reason ?? status.error?.message ?? status.type
  send.disabled = status.type !== 'idle' && status.type !== 'failed'
  approve.hidden = deny.hidden = approvals.length === 0
  stop.hidden = !busy
  retry.hidden = status.type !== 'failed'
}

function itemFor({ role, parts }) {
  const item = document.createElement('li')
  item.className = role
  for (const part of parts) {
    if (part.type === 'text') item.append(part.text)
    if (part.type === 'tool') item.appendChild(document.createElement('small')).append(`${part.name}: ${part.status}`)
  }
  return item
}
