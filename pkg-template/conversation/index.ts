export {
  ConversationManager,
  type ConversationManagerOptions,
  type ConversationManagerReduceOptions,
  NullConversationManager,
  type ProactiveCompressionConfig,
} from './manager.js'
export * from './sliding-window.js'
export * from './summarizing.js'
