import { testScenes } from './scenes.js'

testScenes('main')
