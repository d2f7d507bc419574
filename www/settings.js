// The dialog that chooses a model. What is typed there is never stored.
import { providers } from './models.js'

const dialog = document.getElementById('settings')
const form = dialog.querySelector('form')
const problem = document.getElementById('settings-error')

export function offerModels({ takeDropRequest, onChoice }) {
  document.getElementById('change-model').addEventListener('click', () => {
    showProviderFields()
    dialog.showModal()
  })
  document.getElementById('close-settings').addEventListener('click', () => dialog.close())
  form.elements.provider.addEventListener('change', showProviderFields)

  form.addEventListener('submit', (event) => {
    try {
      const fields = filledFields()
      onChoice(providers[fields.provider]({ ...fields, takeDropRequest }))
    } catch (error) {
      // A model's constructor names the option that is wrong. The dialog stays open with what was typed.
      event.preventDefault()
      problem.textContent = error.message
      problem.hidden = false
    }
  })
}

function showProviderFields() {
  problem.hidden = true
  for (const fieldset of form.querySelectorAll('fieldset')) {
    const applies = fieldset.dataset.providers.split(' ').includes(form.elements.provider.value)
    fieldset.hidden = !applies
    // Disabled fields are neither required nor read, so one provider's key never goes to another.
    fieldset.disabled = !applies
  }
}

/** A required field that holds only spaces is passed on empty, to be refused: left out, it would get a default. */
function filledFields() {
  const inputs = [...form.querySelectorAll('select, input:enabled')]
  const filled = inputs.filter(({ value, required }) => required || value.trim())
  return Object.fromEntries(filled.map(({ name, value }) => [name, value.trim()]))
}
