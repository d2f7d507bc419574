import './with-wasm.js'

export * from '../models/vercel.js'
