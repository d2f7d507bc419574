import './with-wasm.js'

export * from '../models/routing/index.js'
