import './with-wasm.js'

export * from '../core.js'
