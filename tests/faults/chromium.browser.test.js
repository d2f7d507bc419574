import { startChromium } from './engines.js'
import { runMatrix } from './matrix/index.js'

runMatrix('Chromium', await startChromium())
