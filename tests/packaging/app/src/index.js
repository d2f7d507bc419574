import { ask } from './ask.js'
import { show } from './show.js'

show(ask)
