import * as is from '../base/options.js'
import { Unproxied } from '../base/unproxied.js'
import type { LocalAgent, Plugin } from '../contract/agent.js'
import { type InjectionConfig, type InjectionContext, injectionTriggerRule, injectText } from '../memory/injection.js'

export type { InjectionContext, InjectionTrigger } from '../memory/injection.js'

export interface ContextInjectorConfig extends InjectionConfig {
  /** Each of an agent's injectors needs its own. */
  name?: string
  /** Gives the text, which the model gets as it is. If it gives none or throws, the request goes without. */
  renderContent: (context: InjectionContext) => Promise<string | undefined>
}

/** Adds fresh text to a request. It never enters the history. */
export class ContextInjector extends Unproxied implements Plugin {
  readonly name: string
  readonly #config: ContextInjectorConfig

  constructor(config: ContextInjectorConfig) {
    super()
    const rules = { name: is.text, trigger: injectionTriggerRule(), renderContent: is.required(is.function) }
    is.checkOptions('ContextInjector', config, rules)
    this.name = config.name ?? 'strands:context-injector'
    this.#config = config
  }

  initAgent(agent: LocalAgent): void {
    injectText(agent, this.#config.trigger, (context) => this.#config.renderContent(context))
  }
}
