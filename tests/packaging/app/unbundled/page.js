import { show } from '../src/show.js'
import { ask } from './ask.js'

show(ask)
