import { testOn } from './suite.js'

await testOn('Chromium')
