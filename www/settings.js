// The dialog that chooses a model. The choice is remembered, and its keys are not.
import { byId, element, setText } from './dom.js'
import { FIELDS, PROVIDERS } from './models.js'

const STORAGE_KEY = 'belay-playground:model'
const VERSION = 1
const PRIVACY = 'The conversation goes on with this model. A key stays in this tab’s memory, and is sent only to it.'

const dialog = byId('settings')
const form = dialog.querySelector('form')
const problem = byId('settings-error')

/**
 * Calls `onChoice` with `{ name, model, scripted }`: now, and whenever another is chosen. Returns false if the model
 * that was last in use cannot be had without asking, in which case the dialog is open.
 */
export function offerModels(onChoice) {
  for (const [group, entries] of Map.groupBy(Object.entries(PROVIDERS), ([, { group }]) => group)) {
    const options = entries.map(([value, { label }]) => element('option', { value }, label))
    form.elements.provider.append(element('optgroup', { label: group }, ...options))
  }
  byId('change-model').addEventListener('click', () => dialog.showModal())
  byId('close-settings').addEventListener('click', () => dialog.close())
  form.elements.provider.addEventListener('change', () => showFields(form.elements.provider.value))
  form.addEventListener('submit', (event) => {
    try {
      const [provider, values] = [form.elements.provider.value, filledFields()]
      onChoice(choose(provider, values))
      remember(provider, values)
      problem.hidden = true
    } catch (error) {
      // A model's constructor names the option that is wrong. The dialog stays open with what was typed.
      event.preventDefault()
      showProblem('failure', error.message)
    }
  })

  const { provider, values, isComplete } = recall()
  showFields(provider, values)
  onChoice(isComplete ? choose(provider, values) : choose('standIn', {}))
  if (isComplete) return true
  dialog.showModal()
  showProblem('waiting', 'Keys are never stored. Enter yours again, or cancel to use the scripted stand-in.')
  form.querySelector('input:invalid, input[type=password]').focus()
  return false
}

function choose(provider, values) {
  const { label, create } = PROVIDERS[provider]
  return { name: values.modelId ?? label, model: create(values), scripted: provider === 'standIn' }
}

/** The fields are made afresh, so one provider's key never goes to another. */
function showFields(provider, values) {
  const { fields, hint } = PROVIDERS[provider]
  const labels = Object.entries({ ...fields, ...values }).map(([name, value]) => {
    const { label, secret, optional } = FIELDS[name]
    const input = element('input', { name, value, type: secret ? 'password' : 'text', required: !optional })
    return element('label', {}, label, input)
  })
  form.elements.provider.value = provider
  byId('settings-fields').replaceChildren(...labels)
  setText(byId('settings-hint'), [hint, provider !== 'standIn' && PRIVACY].filter(Boolean).join(' '))
  problem.hidden = true
}

function showProblem(kind, text) {
  Object.assign(problem, { className: `callout ${kind}`, textContent: text, hidden: false })
}

/** A required field that holds only spaces is passed on empty, to be refused: left out, it would get a default. */
function filledFields() {
  const filled = [...form.querySelectorAll('input')].filter(({ value, required }) => required || value.trim())
  return Object.fromEntries(filled.map(({ name, value }) => [name, value.trim()]))
}

function remember(provider, values) {
  // A URL can hold a key too, in its query or before an @.
  const isSecret = ([name, value]) => FIELDS[name].secret || (name === 'baseURL' && /[?#@]/.test(value))
  const entries = Object.entries(values)
  const kept = Object.fromEntries(entries.map((entry) => (isSecret(entry) ? [entry[0], ''] : entry)))
  const choice = { version: VERSION, provider, values: kept, isComplete: !entries.some(isSecret) }
  localStorage.setItem(STORAGE_KEY, JSON.stringify(choice))
}

function recall() {
  const choice = JSON.parse(localStorage.getItem(STORAGE_KEY))
  return choice?.version === VERSION ? choice : { provider: 'standIn', values: {}, isComplete: true }
}
