import { startFirefox } from './engines.js'
import { runMatrix } from './matrix/index.js'

runMatrix('Firefox', await startFirefox())
