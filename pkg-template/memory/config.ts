import * as is from '../base/options.js'
import { injectionTriggerRule } from './injection.js'
import { ExtractionTrigger } from './triggers.js'
import type { MemoryManagerConfig, MemoryStore } from './types.js'

export function extractionRule(more: Record<string, is.Rule> = {}): is.Rule {
  const trigger = is.instanceOf(ExtractionTrigger, 'an ExtractionTrigger')
  const rules = {
    trigger: is.either(trigger, is.listOf(trigger)),
    extractor: is.withMethods('an extractor, with an extract method', 'extract'),
    filter: is.shape({ exclude: is.listOf(is.text) }, ['exclude']),
  }
  return is.either(is.boolean, is.shape({ ...rules, ...more }))
}

export function checkManagerConfig(config: MemoryManagerConfig): void {
  const store = is.withMethods('a memory store, with a search method', 'search')
  const tool = { name: is.text, description: is.text }
  const switchOr = (rules: Record<string, is.Rule>) => is.either(is.boolean, is.shape(rules))
  is.checkOptions('MemoryManager', config, {
    stores: is.required(is.listOf(store)),
    searchToolConfig: switchOr(tool),
    addToolConfig: switchOr({ ...tool, stores: is.listOf(is.either(is.text, store)), waitForWrites: is.boolean }),
    injection: switchOr({
      trigger: injectionTriggerRule(),
      maxEntries: is.positiveInteger,
      query: is.function,
      format: is.function,
    }),
  })
  if (config.stores.length === 0) throw new TypeError('MemoryManager: option "stores" must have at least one store')
  const names = config.stores.map(({ name }) => name)
  for (const [index, each] of config.stores.entries()) {
    const fault = names.indexOf(each.name) < index ? 'has the name of another' : faultOf(each)
    if (fault) throw new TypeError(`MemoryManager: the store ${is.describe(each.name)} ${fault}`)
  }
}

function faultOf({ name, writable, extraction, add, addMessages }: MemoryStore): string | undefined {
  if (!is.text.accepts(name)) return 'needs a name'
  if (writable && !add && !addMessages) return 'is writable, so it needs an "add" or "addMessages" method'
  if (!extraction) return undefined
  if (!writable) return 'has "extraction", so it must be writable'
  if (extraction === true) return undefined
  if (extraction.extractor && !add) return 'has an extractor, so it needs an "add" method'
  if (!extraction.trigger) return undefined
  const triggers = [extraction.trigger].flat()
  // One of Strands' own would wait for events that never come.
  const areOurs = triggers.length > 0 && triggers.every((trigger) => trigger instanceof ExtractionTrigger)
  return areOurs ? undefined : "needs one or more triggers that extend Belay's ExtractionTrigger"
}
