import { test } from 'node:test'
import { assertSurvivesEachPairOfCuts, testEachChange } from './cuts.js'

testEachChange('message')
testEachChange('trigger')
test('a page dies at each change, and again at each change of its recovery', assertSurvivesEachPairOfCuts)
