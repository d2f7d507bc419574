import { testEachChange } from './cuts.js'

testEachChange('invocation')
