import './with-wasm.js'

export * from '../models/openai.js'
