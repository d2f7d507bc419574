export * from './context-injector.js'
export * from './goal/goal.js'
export * from './offloader/context-offloader.js'
