import { testScenes } from './scenes.js'

testScenes('further')
