// What keys and clicks mean throughout the page.

/** Enter, unless it is for a new line or confirms a word in an input method. */
export const isSubmitKey = ({ key, shiftKey, isComposing }) => key === 'Enter' && !shiftKey && !isComposing

/** After the first click of two, another button may be under the pointer. Only those under `data-repeats` take both. */
export function ignoreSecondClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest('button') || event.target.closest('[data-repeats]')) return
    event.preventDefault()
    event.stopPropagation()
  }
  for (const type of ['mousedown', 'click']) addEventListener(type, ignore, { capture: true })
}
