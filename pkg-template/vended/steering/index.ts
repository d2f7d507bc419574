export * from './handler.js'
export * from './llm-handler.js'
export * from './tool-ledger.js'
