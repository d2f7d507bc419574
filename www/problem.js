// Tells of a failure that is no run's, such as a file that cannot be imported.
import { byId, setText } from './dom.js'

const problem = byId('problem')

export function showProblem(title, error) {
  // On a phone, the list would cover it.
  byId('threads').hidePopover()
  problem.hidden = false
  setText(problem.querySelector('strong'), title)
  setText(problem.querySelector('span'), error.message)
}

/** Does the work, and shows its error under this title if it fails. */
export async function attempt(title, work) {
  problem.hidden = true
  try {
    await work()
  } catch (error) {
    showProblem(title, error)
  }
}

problem.querySelector('button').addEventListener('click', () => {
  problem.hidden = true
  byId('prompt').focus()
})
