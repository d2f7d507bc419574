import { QUICK, testScenes } from './scenes.js'

testScenes(QUICK)
