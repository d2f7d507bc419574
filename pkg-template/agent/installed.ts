// Options that take plain values, such as `backgroundTasks: true`. Importing a subpath supplies the code behind each,
// so that an app which has none of them bundles none.

import type { Plugin } from '../contract/agent.js'
import type { HookRegistry } from '../contract/hooks.js'
import type { AgentParts } from './host/context.js'

export type InstalledOption = 'backgroundTasks' | 'checkpointing' | 'contextManager'
type Maker = (value: never, parts: AgentParts, hooks: HookRegistry) => Plugin

export const installed: Partial<Record<InstalledOption, Maker>> = {}

/** The plugin for an option, unless that is off. */
export function pluginFor(
  option: InstalledOption,
  config: Partial<Record<InstalledOption, unknown>>,
  parts: AgentParts,
  hooks: HookRegistry,
): Plugin | undefined {
  const value = config[option]
  if (!value) return undefined
  if ((value as Plugin).initAgent) return value as Plugin
  // What `Offload` makes brings its manager along.
  const strategies = [(value as { strategies?: unknown }).strategies].flat() as { newManager?: Maker }[]
  const make = installed[option] ?? strategies.find((strategy) => strategy?.newManager)?.newManager
  if (make) return make(value as never, parts, hooks)
  const subpath = option === 'backgroundTasks' ? 'background-tasks' : 'experimental'
  throw new TypeError(`Agent: option "${option}" needs import 'belay-agents/${subpath}'`)
}
