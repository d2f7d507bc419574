import * as is from '../../base/options.js'
import { Unproxied } from '../../base/unproxied.js'
import { copyJson, type JSONValue } from '../../content/json.js'
import type { LocalAgent } from '../../contract/agent.js'
import { AfterToolCallEvent, BeforeToolCallEvent } from '../../contract/events.js'
import type { SteeringContextData, SteeringContextProvider } from './handler.js'

export interface ToolLedgerProviderConfig {
  /** How many of the latest calls are kept. The default is 100. */
  maxEntries?: number
  name?: string
}

/** Lists the latest tool calls, with their input, times and outcome. */
export class ToolLedgerProvider extends Unproxied implements SteeringContextProvider {
  readonly name: string
  readonly #maxEntries: number
  readonly #calls: Record<string, JSONValue>[] = []

  constructor(config: ToolLedgerProviderConfig = {}) {
    super()
    is.checkOptions('ToolLedgerProvider', config, { maxEntries: is.positiveInteger, name: is.text })
    this.name = config.name ?? 'strands:steering:toolLedger'
    this.#maxEntries = config.maxEntries ?? 100
  }

  get context(): SteeringContextData {
    return { type: 'toolLedger', calls: copyJson(this.#calls) }
  }

  observeAgent(agent: LocalAgent): void {
    const pending = (id: string) => this.#calls.find((call) => call.id === id && call.status === 'pending')
    agent.addHook(BeforeToolCallEvent, ({ toolUse: { toolUseId: id, name, input: args } }) => {
      // A call that was paused begins again, and is still one call.
      const call = pending(id)
      if (call) call.args = args
      else this.#calls.push({ startTime: new Date().toISOString(), id, name, args, status: 'pending' })
      if (this.#calls.length > this.#maxEntries) this.#calls.shift()
    })
    agent.addHook(AfterToolCallEvent, ({ toolUse, result: { status, content }, error }) => {
      // The ledger is read as text, where a file's bytes would only fill the context.
      const result = content.map((block) => ('format' in block ? { text: `(a ${block.format} file)` } : block.toJSON()))
      const endTime = new Date().toISOString()
      Object.assign(pending(toolUse.toolUseId) ?? {}, { status, endTime, result, error: error?.message ?? null })
    })
  }
}
