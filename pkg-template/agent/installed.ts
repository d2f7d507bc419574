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
  const plugin = installed[option]?.(value as never, parts, hooks) ?? managerFrom<Plugin>(value, 'strategies')
  if (plugin) return plugin
  const subpath = option === 'backgroundTasks' ? 'background-tasks' : 'experimental'
  throw new TypeError(`Agent: option "${option}" needs import 'belay-agents/${subpath}'`)
}

/** A memory store, and what `Offload` makes, bring their manager along. A config that lists one needs no other import. */
export function managerFrom<Manager>(config: unknown, list: string): Manager | undefined {
  const items = [(config as Record<string, unknown>)[list]].flat() as { newManager?(config: unknown): Manager }[]
  return items.find((item) => item?.newManager)?.newManager?.(config)
}
