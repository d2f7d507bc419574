// The dialog that chooses a model. One that runs in the page is started here, so that a bad one never replaces a good one.
import { byId, element, setChildren, setText } from './dom.js'
import { recall, remember, STAND_IN } from './last-setting.js'
import { FIELDS, hasBuiltInModel, PROVIDERS } from './models.js'
import { ProgressView } from './progress.js'

const PRIVACY = 'A key stays in this tab’s memory, and is sent only to this provider.'
const ASK_FOR_KEY = 'Keys are never stored. Enter yours again, or cancel to use the scripted stand-in.'
const ASK_FOR_FILE = 'A page cannot reopen a file. Choose yours again, or cancel to use the scripted stand-in.'

const dialog = byId('settings')
const form = dialog.querySelector('form')
const notice = byId('settings-error')
const progress = new ProgressView()

/** Aborts the start of a model, while there is one. */
let starting

/**
 * Calls `onChoice` with `{ name, model, scripted }`: now, and whenever another is chosen. Returns false if the model
 * that was last in use cannot be had without asking, in which case the dialog is open.
 */
export function offerModels(onChoice) {
  listProviders()
  const last = recall()
  let inUse = last.isComplete ? last : STAND_IN
  onChoice(choose(inUse))

  byId('change-model').addEventListener('click', () => ask(inUse))
  // Whoever declines to give a key again is not asked at the next reload.
  const decline = () => {
    stopStarting()
    remember(inUse)
    dialog.close()
  }
  // The file picker's `cancel` bubbles to here too.
  dialog.addEventListener('cancel', ({ target }) => target === dialog && decline())
  byId('close-settings').addEventListener('click', decline)
  form.addEventListener('input', stopStarting)
  form.elements.provider.addEventListener('change', () => showFields({ provider: form.elements.provider.value }))
  form.addEventListener('submit', async (event) => {
    event.preventDefault()
    if (starting) return
    notice.hidden = true
    try {
      const wanted = { provider: form.elements.provider.value, values: filledFields() }
      const choice = choose(wanted)
      if (choice.model.load) await start(choice.model)
      onChoice(choice)
      inUse = wanted
      remember(inUse)
      dialog.close()
    } catch (error) {
      // The dialog stays open with what was typed.
      if (error.name !== 'AbortError') showRefusal(error.message)
    }
  })

  if (last.isComplete) return true
  ask(last)
  showNotice('waiting', 'modelFile' in last.values ? ASK_FOR_FILE : ASK_FOR_KEY)
  form.querySelector('input:invalid, input[type=password]').focus()
  return false
}

async function listProviders() {
  for (const [group, entries] of Map.groupBy(Object.entries(PROVIDERS), ([, { group }]) => group)) {
    const options = entries.map(([value, { label }]) => element('option', { value }, label))
    form.elements.provider.append(element('optgroup', { label: group }, ...options))
  }
  if (await hasBuiltInModel()) return
  const builtIn = form.querySelector('[value=builtIn]')
  builtIn.disabled = true
  builtIn.append(' (unavailable here)')
}

function ask(setting) {
  showFields(setting)
  dialog.showModal()
}

function choose({ provider, values }) {
  const { label, create, nameOf } = PROVIDERS[provider]
  const model = create(values, showProgress)
  return { model, name: nameOf?.(values) || values.modelId || label, scripted: provider === 'standIn' }
}

async function start(model) {
  const own = new AbortController()
  starting = own
  byId('use-model').ariaDisabled = true
  try {
    await model.load({ cancelSignal: own.signal })
  } finally {
    if (starting === own) stopStarting()
  }
}

/** A start that a run waits for is shown in its chat. */
function showProgress(step) {
  if (starting && step) setChildren(byId('settings-progress'), [progress.show(step)])
}

function stopStarting() {
  starting?.abort()
  starting = undefined
  byId('use-model').ariaDisabled = false
  progress.node.remove()
}

/** The fields are made afresh, so one provider's key never goes to another. */
function showFields({ provider, values }) {
  const { fields, hint } = PROVIDERS[provider]
  const labels = Object.entries({ ...fields, ...values }).map(([name, value]) => {
    const { label, type = 'text', accept = '', optional } = FIELDS[name]
    const input = element('input', { name, type, accept, required: !optional })
    if (value instanceof File) input.files = fileList(value)
    else input.value = value
    return element('label', {}, label, input)
  })
  form.elements.provider.value = provider
  byId('settings-fields').replaceChildren(...labels)
  setText(byId('settings-hint'), [hint, form.querySelector('[type=password]') && PRIVACY].filter(Boolean).join(' '))
  notice.hidden = true
}

function fileList(file) {
  const transfer = new DataTransfer()
  transfer.items.add(file)
  return transfer.files
}

function showNotice(kind, text) {
  Object.assign(notice, { className: `callout ${kind}`, textContent: text, hidden: false })
}

/** A model's constructor names the option that is wrong, which here is a field. */
function showRefusal(message) {
  const inputs = [...form.querySelectorAll('input')]
  const [, path = '', complaint] = /option "([\w.]+)" (.*)/s.exec(message) ?? []
  const wrong = inputs.find(({ name }) => [name, FIELDS[name].option].includes(path.split('.').at(-1)))
  for (const input of inputs) input.ariaInvalid = input === wrong
  wrong?.focus()
  if (!wrong) return showNotice('failure', withoutClassName(message))
  const label = FIELDS[wrong.name].label.replace(' (optional)', '')
  showNotice('failure', `${label} ${complaint.replace(/\.$/, '')}.`)
}

const withoutClassName = (message) => message.replace(/^\w+Model: (.)/, (_, first) => first.toUpperCase())

function filledFields() {
  const filled = [...form.querySelectorAll('input')].filter(({ value, required }) => required || value.trim())
  const blank = filled.find(({ value }) => !value.trim())
  if (blank) throw new TypeError(`option "${blank.name}" is required`)
  return Object.fromEntries(filled.map(({ name, value, files }) => [name, files?.[0] ?? value.trim()]))
}
