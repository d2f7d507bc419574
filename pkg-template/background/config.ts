import * as is from '../base/options.js'
import type { Tool } from '../contract/tool.js'

export interface BackgroundTasksConfig {
  /** Whether an invocation lasts until its tasks have ended and the model has their results. The default is true. */
  readonly waitForCompletion?: boolean
  /** The tools for which the model chooses, call by call. The default is `['*']`, which is all that no list names. */
  readonly agentic?: readonly (Tool | string)[]
  readonly always?: readonly (Tool | string)[]
  readonly never?: readonly (Tool | string)[]
  /** How many tasks run at once. The default is 4. */
  readonly maxConcurrency?: number
  /** How long one may run, in milliseconds. By default there is no limit. */
  readonly timeout?: number
}

/** @internal */
export type Mode = 'agentic' | 'always' | 'never'

/** @internal Checks the config, and gives the mode of each name in it. */
export function readModes(config: BackgroundTasksConfig): Map<string, Mode> {
  const tools = is.listOf(is.either(is.text, is.withMethods('a tool', 'stream')))
  is.checkOptions('backgroundTasks', config, {
    waitForCompletion: is.boolean,
    agentic: tools,
    always: tools,
    never: tools,
    maxConcurrency: is.positiveInteger,
    timeout: is.either(is.positive, is.oneOf(Number.POSITIVE_INFINITY)),
  })
  const modes = new Map<string, Mode>()
  for (const mode of ['agentic', 'always', 'never'] as const) {
    for (const entry of config[mode] ?? []) {
      const name = typeof entry === 'string' ? entry : entry.name
      const other = modes.get(name) ?? mode
      if (other !== mode) throw new TypeError(`backgroundTasks: "${name}" is in both "${other}" and "${mode}"`)
      modes.set(name, mode)
    }
  }
  if (!config.agentic && !modes.has('*')) modes.set('*', 'agentic')
  return modes
}
