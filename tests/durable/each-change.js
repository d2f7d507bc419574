import { describe, test } from 'node:test'
import { inThread } from '../../test-support/thread.js'

/** Runs one of the checks in cuts.js. */
export const check = inThread(new URL('./cuts.js', import.meta.url))

export function testEachChange(saveLatestOn) {
  describe(`with saveLatestOn: ${saveLatestOn}`, () => {
    for (const lands of [false, true]) {
      const when = lands ? 'after it has landed' : 'before it lands'
      test(`a page dies at each change, ${when}`, () => check('assertSurvivesEachCut', { lands, saveLatestOn }))
      for (const lasts of [false, true]) {
        test(`each change fails ${when}, ${lasts ? 'and so do all that follow' : 'once'}`, () =>
          check('assertSurvivesEachFailure', { lands, lasts, saveLatestOn }))
      }
    }
  })
}
