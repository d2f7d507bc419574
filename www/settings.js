// The dialog that chooses a model. The choice is remembered, and its keys are not.
import { byId, element, setText } from './dom.js'
import { FIELDS, PROVIDERS } from './models.js'

const STORAGE_KEY = 'belay-playground:model'
const VERSION = 1
const STAND_IN = { provider: 'standIn', values: {}, isComplete: true }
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
  const last = recall()
  let inUse = last.isComplete ? last : STAND_IN
  onChoice(choose(inUse))

  byId('change-model').addEventListener('click', () => ask(inUse))
  // Whoever declines to give a key again is not asked at the next reload.
  dialog.addEventListener('cancel', () => remember(inUse))
  byId('close-settings').addEventListener('click', () => {
    remember(inUse)
    dialog.close()
  })
  form.elements.provider.addEventListener('change', () => showFields({ provider: form.elements.provider.value }))
  form.addEventListener('submit', (event) => {
    try {
      const wanted = { provider: form.elements.provider.value, values: filledFields() }
      onChoice(choose(wanted))
      inUse = wanted
      remember(inUse)
    } catch (error) {
      // The dialog stays open with what was typed.
      event.preventDefault()
      showRefusal(error.message)
    }
  })

  if (last.isComplete) return true
  ask(last)
  showProblem('waiting', 'Keys are never stored. Enter yours again, or cancel to use the scripted stand-in.')
  form.querySelector('input:invalid, input[type=password]').focus()
  return false
}

function ask(setting) {
  showFields(setting)
  dialog.showModal()
}

function choose({ provider, values }) {
  const { label, create } = PROVIDERS[provider]
  return { name: values.modelId ?? label, model: create(values), scripted: provider === 'standIn' }
}

/** The fields are made afresh, so one provider's key never goes to another. */
function showFields({ provider, values }) {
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

/** A model's constructor names the option that is wrong, which here is a field. */
function showRefusal(message) {
  const inputs = [...form.querySelectorAll('input')]
  const inputFor = (path) => inputs.find(({ name }) => (FIELDS[name].option ?? name) === path.split('.').at(-1))
  const [, path = '', complaint] = /option "([\w.]+)" (.*)/s.exec(message) ?? []
  const wrong = inputFor(path)
  for (const input of inputs) input.ariaInvalid = input === wrong
  wrong?.focus()
  if (!wrong) return showProblem('failure', message)
  const label = FIELDS[wrong.name].label.replace(' (optional)', '')
  showProblem('failure', `${label} ${wrong.value.trim() ? complaint.replace(/\.$/, '') : 'is required'}.`)
}

function filledFields() {
  const filled = [...form.querySelectorAll('input')].filter(({ value, required }) => required || value.trim())
  const blank = filled.find(({ value }) => !value.trim())
  if (blank) throw new TypeError(`option "${blank.name}" is required`)
  return Object.fromEntries(filled.map(({ name, value }) => [name, value.trim()]))
}

function remember({ provider, values }) {
  // A URL can hold a key too, in its query or before an @.
  const isSecret = ([name, value]) => FIELDS[name].secret || (name === 'baseURL' && /[?#@]/.test(value))
  const entries = Object.entries(values)
  const kept = Object.fromEntries(entries.map((entry) => (isSecret(entry) ? [entry[0], ''] : entry)))
  const choice = { version: VERSION, provider, values: kept, isComplete: !entries.some(isSecret) }
  localStorage.setItem(STORAGE_KEY, JSON.stringify(choice))
}

function recall() {
  const choice = JSON.parse(localStorage.getItem(STORAGE_KEY))
  return choice?.version === VERSION ? choice : STAND_IN
}
