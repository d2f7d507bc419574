import { startNode } from './engines.js'
import { runMatrix } from './matrix/index.js'

runMatrix('Node', await startNode())
