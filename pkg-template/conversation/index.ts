export {
  ConversationManager,
  type ConversationManagerOptions,
  type ConversationManagerReduceOptions,
  NullConversationManager,
} from './manager.js'
export * from './sliding-window.js'
