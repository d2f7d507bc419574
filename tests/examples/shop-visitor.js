// Runs first in each page of the shop, and does what its customer does. Firefox and WebKit have no driver here.
const tell = (what, body) => fetch(`/visitor/${what}`, { method: 'POST', body }).then((response) => response.text())
const isFirst = (what) => !sessionStorage.getItem(what) && !sessionStorage.setItem(what, 'done')
let isLeaving = false

function leave(how) {
  isLeaving = true
  if (how === 'reload') location.reload()
  else if (how === 'back') history.back()
  else location.assign(how)
}

async function look() {
  const order = await tell('orders')
  if (order) return leave(order)
  const panel = document.querySelector('aside')
  if (!panel) return
  const { send, approve, retry } = panel.querySelector('form').elements
  const status = panel.querySelector('[role=status]').textContent
  const last = panel.querySelector('li:last-child')
  if (!approve.hidden) {
    const [marked] = document.getAnimations().map(({ effect }) => effect.target.textContent)
    if (!marked) return
    const patience = await tell('asked', `${status} ${marked}`)
    if (isFirst('question')) return leave('reload')
    // Agreed ahead, since WebKit lets a page make no request while the next is loading.
    if (patience) addEventListener('submit', () => setTimeout(leave, patience, 'reload'))
    approve.click()
  } else if (!retry.hidden) await tell('end', `Failed: ${status}`)
  else if (status === 'idle' && isFirst('prompt')) send.click()
  else if (status === 'idle' && last?.className === 'assistant') await tell('end', last.textContent)
}

async function visit() {
  // A request fails when its page goes.
  if (!isLeaving) await look().catch(() => {})
  setTimeout(visit, 100)
}

addEventListener('error', ({ message }) => tell('error', message))
addEventListener('pageshow', ({ persisted }) => {
  if (!persisted) return
  isLeaving = false
  tell('cached').catch(() => {})
})
// The receipt is reloaded before the assistant has had any chance to see it.
if (location.pathname === '/receipt.html' && isFirst('receipt')) leave('reload')
visit()
