import { startWebKit } from './engines.js'
import { runMatrix } from './matrix/index.js'

runMatrix('WebKit', await startWebKit())
