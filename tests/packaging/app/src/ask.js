import { converse } from './converse.js'
// Written by ../../app.js.
import { entries } from './entries.js'

// Every entry that needs no peer is kept whole, so that tree shaking cannot hide an import of one.
const everything = Object.assign({}, ...entries)

export const ask = (baseURL) => converse(everything, baseURL)
