export * from './actions.js'
export * from './handler.js'
export * from './register.js'
