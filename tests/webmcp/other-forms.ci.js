import { testOn } from './suite.js'

await testOn('the polyfill', "Chrome 160's shapes")
