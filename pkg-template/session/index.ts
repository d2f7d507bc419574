import type { Plugin } from '../agent/types.js'

/** The plugin that saves and restores an agent's conversation. */
export interface SessionManager extends Plugin {
  readonly sessionId: string
}
