import { InspectorElement } from '../inspector/view/element.js'

export { Recorder } from '../inspector/recorder.js'
export type { RunFile, Step, StepFacts, StepTexts } from '../inspector/types.js'
export { InspectorElement }

declare global {
  interface HTMLElementTagNameMap {
    'belay-inspector': InspectorElement
  }
}

if (typeof customElements !== 'undefined' && !customElements.get('belay-inspector')) {
  customElements.define('belay-inspector', InspectorElement)
}
