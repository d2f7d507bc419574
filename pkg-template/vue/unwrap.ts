// Vue leaves these objects as they are (see `Unproxied`), and this tells its types so. Otherwise `ref(agent).value`
// would have an agent's public members, and not be an `Agent`.

import type {} from 'vue'
import type { Agent } from '../agent/agent.js'
import type { ToolRegistry } from '../contract/tool-registry.js'
import type { ConversationManager } from '../conversation/manager.js'
import type { McpClient } from '../mcp/client.js'
import type { Model } from '../models/model.js'
import type { Graph } from '../multiagent/graph.js'
import type { Swarm } from '../multiagent/swarm.js'
import type { ModelRetryStrategy } from '../retry/strategy.js'
import type { ModelRouter } from '../routing/router.js'
import type { SessionManager } from '../session/manager.js'
import type { StateStore } from '../state/state-store.js'
import type { InMemoryStorage } from '../storage/in-memory.js'
import type { IndexedDbStorage } from '../storage/indexed-db.js'

declare module '@vue/reactivity' {
  interface RefUnwrapBailTypes {
    belay:
      | Agent
      | ConversationManager
      | Graph
      | IndexedDbStorage
      | InMemoryStorage
      | McpClient
      | Model
      | ModelRetryStrategy
      | ModelRouter
      | SessionManager
      | StateStore
      | Swarm
      | ToolRegistry
  }
}
