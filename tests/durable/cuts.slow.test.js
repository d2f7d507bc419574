import { test } from 'node:test'
import { assertChildrenSurviveEachCut, testEachChange } from './cuts.js'

testEachChange('invocation')
test('a page with children and steering dies at every third change', () =>
  assertChildrenSurviveEachCut({ lands: true, every: 3 }))
