import { ALL, testScenes } from './scenes.js'

testScenes(ALL)
