import './with-wasm.js'

export * from '../models/anthropic.js'
