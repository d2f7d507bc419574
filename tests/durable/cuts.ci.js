import { test } from 'node:test'
import { check, testEachChange } from './each-change.js'

testEachChange('message')
testEachChange('trigger')
test('a page dies at each change, and again at each change of its recovery', () =>
  check('assertSurvivesEachPairOfCuts'))

for (const options of [
  { lands: false },
  { lands: true },
  { lands: true, saveLatestOn: 'trigger' },
  { lands: true, twice: true },
]) {
  test(`a page with children dies at each change: ${JSON.stringify(options)}`, () =>
    check('assertChildrenSurviveEachCut', options))
}
for (const lands of [false, true]) {
  test(`each write of a run with children fails, ${lands ? 'after' : 'before'} it lands`, () =>
    check('assertChildrenSurviveEachFailure', { lands }))
}
