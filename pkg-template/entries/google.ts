import './with-wasm.js'

export * from '../models/google.js'
