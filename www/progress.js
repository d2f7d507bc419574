// Draws how far a model in the page is from being ready.
import { element, setText } from './dom.js'

const STAGES = {
  downloading: 'Downloading the model',
  reconnecting: 'Waiting to go on with the download',
  starting: 'Starting the model',
}

/** Its node stays the same, and its figures are hidden from screen readers, which so announce only a new stage. */
export class ProgressView {
  #stage = element('strong')
  #amount = element('span', { ariaHidden: true })
  #bar = element('progress')
  node = element('div', { className: 'callout progress' }, this.#stage, this.#amount, this.#bar)

  show({ stage, fraction, loadedBytes, totalBytes }) {
    setText(this.#stage, STAGES[stage])
    setText(this.#amount, amountOf(fraction, loadedBytes, totalBytes))
    this.#bar.ariaLabel = STAGES[stage]
    if (fraction === undefined) this.#bar.removeAttribute('value')
    else this.#bar.value = fraction
    return this.node
  }
}

function amountOf(fraction, ...bytes) {
  const megabytes = bytes.filter((count) => count !== undefined).map((count) => Math.round(count / 1e6))
  if (megabytes.length > 0) return `${megabytes.join(' of ')} MB`
  return fraction === undefined ? '' : `${Math.floor(fraction * 100)}%`
}
