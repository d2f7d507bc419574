import { test } from 'node:test'
import { check, testEachChange } from './each-change.js'

testEachChange('invocation')
test('a page with children and steering dies at every third change', () =>
  check('assertChildrenSurviveEachCut', { lands: true, every: 3 }))
