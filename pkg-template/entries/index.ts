import './with-wasm.js'

export * from '../index.js'
