// Remembers which model was chosen, but none of its keys, and no file.
import { FIELDS, PROVIDERS } from './models.js'

const STORAGE_KEY = 'belay-playground:model'
const VERSION = 1

export const STAND_IN = { provider: 'standIn', values: {}, isComplete: true }

/** A URL can hold a key, in its query or before an @. Hugging Face's download links end in a query that has none. */
const mayHoldKey = (url) => /[?#@]/.test(url.replace(/\?download=true$/, ''))

export function remember({ provider, values }) {
  const isLeftOut = ([name, value]) =>
    ['password', 'file'].includes(FIELDS[name].type) || (FIELDS[name].isAddress && mayHoldKey(value))
  const entries = Object.entries(values)
  const kept = Object.fromEntries(entries.map((entry) => (isLeftOut(entry) ? [entry[0], ''] : entry)))
  const setting = { version: VERSION, provider, values: kept, isComplete: !entries.some(isLeftOut) }
  localStorage.setItem(STORAGE_KEY, JSON.stringify(setting))
}

/** What cannot be used gives way to the stand-in, or the page could never be opened again. */
export function recall() {
  try {
    const setting = JSON.parse(localStorage.getItem(STORAGE_KEY))
    const { create } = PROVIDERS[setting.provider]
    if (setting.isComplete) create(setting.values)
    return setting.version === VERSION ? setting : STAND_IN
  } catch {
    return STAND_IN
  }
}
