import './with-wasm.js'

export * from '../core.js'
export { BedrockModel } from './pure/bedrock.js'
