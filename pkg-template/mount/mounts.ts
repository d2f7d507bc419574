import { logger } from '../base/logging.js'
import * as is from '../base/options.js'
import type { Tool } from '../contract/tool.js'
import { ToolRegistry } from '../contract/tool-registry.js'
import { tool } from '../tools/factory.js'
import type { FunctionToolConfig } from '../tools/function-tool.js'
import type { Mounted } from './types.js'

/** The options of `tool()`, and a way to draw its calls. */
export interface ToolDefinition<Render> {
  name: string
  render?: Render | undefined
}

/** A definition as it stood at one render. */
export interface MountedTool<Render> extends ToolDefinition<Render> {
  /** Stands for the component. */
  key: unknown
  /** Turning a schema into JSON is too slow for every render, so it waits until the agent asks. */
  build(): Tool
}

/** What the components under one provider have mounted, each under a key of its own. */
export class Mounts<Render> implements Mounted {
  ready: Mounted['ready']
  readonly contexts = new Map<unknown, () => [description: string, value: unknown, replacer?: typeof spellOut]>()
  readonly #definitions = new Map<unknown, MountedTool<Render>>()
  readonly #tools = new Map<string, Tool>()
  readonly #listeners = new Set<() => void>()

  constructor(ready: Mounted['ready']) {
    this.ready = ready
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** Mounts a tool, or brings it up to date. Without a definition, it unmounts it. */
  setTool(key: unknown, definition?: ToolDefinition<Render>): void {
    if (definition) {
      const { render, ...config } = definition
      let built: Tool | undefined
      const build = () => (built ??= tool(config as FunctionToolConfig))
      const mounted = { name: config.name, render, key, build }
      if (!this.#tools.has(config.name)) this.#tools.set(config.name, this.#follow(mounted))
      this.#definitions.set(key, mounted)
    } else this.#definitions.delete(key)
    for (const listener of this.#listeners) listener()
  }

  /** Of several with one name, the last to mount. */
  find(name: string): MountedTool<Render> | undefined {
    return [...this.#definitions.values()].reverse().find((each) => each.name === name)
  }

  tools(): Tool[] {
    return [...this.#definitions.values()].map(({ name }) => this.#tools.get(name) as Tool)
  }

  context(): [string, string][] {
    return [...this.contexts.values()].flatMap((read) => {
      try {
        const [description, value, replacer = spellOut] = read()
        return [[description, JSON.stringify(value, replacer) ?? 'null']]
      } catch (error) {
        logger.warn(`error=<${error}> | a value of useAgentContext is left out, since it cannot be read as JSON`)
        return []
      }
    })
  }

  /** A tool that is always the latest of its name, so that the agent keeps one object through every render. */
  #follow(first: MountedTool<Render>): Tool {
    const { name } = first
    // So that wrong options are the component's error, and not a run's.
    new ToolRegistry([first.build()])
    let latest = first
    this.subscribe(() => {
      latest = this.find(name) ?? latest
    })
    return new Proxy(first.build(), {
      get(_, key) {
        if (key === 'name') return name
        const current = latest.build()
        const value = current[key as keyof Tool]
        return typeof value === 'function' ? value.bind(current) : value
      },
    })
  }
}

/** JSON would write a selection that is kept in a `Set` as `{}`. */
export function spellOut(_key: string, value: unknown): unknown {
  return value instanceof Set || value instanceof Map ? [...value] : typeof value === 'bigint' ? `${value}` : value
}

export function checkDescription(description: string): void {
  is.checkOptions('useAgentContext', { description }, { description: is.required(is.text) })
}
