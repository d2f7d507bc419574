// The box that a person types in. During a run it queues or steers. Stop never takes the place of Send.
import { byId, setText } from './dom.js'
import { isSubmitKey } from './input.js'
import { attempt } from './problem.js'

const prompt = byId('prompt')

/** Whether a new message would have to wait. */
export const isOccupied = ({ busy, approvals }) => busy || approvals.length > 0

/** `currentChat` gives a promise of the chat that is shown. */
export function offerComposer(currentChat) {
  const submit = (steers) => {
    const text = prompt.value.trim()
    prompt.focus()
    if (!text) return
    prompt.value = ''
    attempt('The message could not be sent', async () => {
      try {
        await (await currentChat()).say(text, { steers })
      } catch (error) {
        giveBack(text)
        throw error
      }
    })
  }
  const stop = async () => {
    prompt.focus()
    await (await currentChat()).store.stop()
  }

  prompt.form.addEventListener('submit', (event) => {
    event.preventDefault()
    submit(event.submitter === byId('steer'))
  })
  prompt.addEventListener('keydown', (event) => {
    if (!isSubmitKey(event)) return
    event.preventDefault()
    submit(event.ctrlKey || event.metaKey)
  })
  byId('stop').addEventListener('click', stop)
  addEventListener('keydown', ({ key, isComposing, defaultPrevented }) => {
    const closesSomething = isComposing || defaultPrevented || document.querySelector('dialog[open], :popover-open')
    if (key === 'Escape' && !byId('stop').hidden && !closesSomething) stop()
  })
}

export function showComposer(state) {
  const waits = isOccupied(state)
  byId('stop').hidden = !state.busy
  byId('steer').hidden = !waits
  setText(byId('send'), waits ? 'Queue' : 'Send')
  byId('send').title = waits ? 'Say it when this run has ended (Enter)' : ''
  prompt.placeholder = waits ? 'Add something' : 'Ask something'
}

/** Puts a text back in the box, before whatever has been typed since. */
export function giveBack(text) {
  prompt.value = [text, prompt.value].filter(Boolean).join('\n')
  prompt.focus()
}
