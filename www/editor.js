import { button, element } from './dom.js'
import { isSubmitKey } from './input.js'

/** A form that changes a text where it stands. `onSave` gets a text that is not blank. */
export function editor({ label, text, saveLabel, onSave, onCancel }) {
  const field = element('textarea', { value: text, rows: 1, ariaLabel: label })
  const save = element('button', { className: 'primary' }, saveLabel)
  const actions = element('div', { className: 'actions' }, button('Cancel', onCancel), save)
  const form = element('form', { className: 'editor' }, field, actions)
  form.addEventListener('submit', (event) => {
    event.preventDefault()
    if (field.value.trim()) onSave(field.value.trim())
  })
  form.addEventListener('keydown', (event) => {
    if (event.key === 'Escape' && !event.isComposing) onCancel()
    else if (event.target === field && isSubmitKey(event)) form.requestSubmit()
    else return
    event.preventDefault()
  })
  return form
}
