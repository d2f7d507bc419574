import './with-wasm.js'

export * from '../models/bedrock.js'
