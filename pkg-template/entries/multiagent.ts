import './with-wasm.js'

export * from '../multiagent/exports.js'
