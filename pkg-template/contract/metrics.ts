import type { Metrics, Usage } from '../content/usage.js'
import { rust } from '../runtime/wasm.js'

export interface ToolMetricsData {
  callCount: number
  successCount: number
  errorCount: number
  /** In milliseconds. */
  totalTime: number
}

/** One cycle: a model call and the tools that it asked for. */
export interface AgentLoopMetricsData {
  cycleId: string
  /** In milliseconds. */
  duration: number
  usage: Usage
}

export interface InvocationMetricsData {
  cycles: AgentLoopMetricsData[]
  usage: Usage
  /** Attempts that repeated a model call. */
  retryCount?: number
  /** The time spent waiting to repeat them, in milliseconds. */
  retryWaitMs?: number
}

export interface AgentMetricsData {
  cycleCount: number
  accumulatedUsage: Usage
  accumulatedMetrics: Metrics
  agentInvocations: InvocationMetricsData[]
  toolMetrics: Record<string, ToolMetricsData>
  latestContextSize?: number
  projectedContextSize?: number
  totalDuration?: number
  retryCount?: number
  retryWaitMs?: number
}

/** What an agent has used since it was made. Failed attempts add no tokens. */
export class AgentMetrics {
  readonly cycleCount: number
  readonly accumulatedUsage: Usage
  readonly accumulatedMetrics: Metrics
  readonly agentInvocations: InvocationMetricsData[]
  readonly toolMetrics: Record<string, ToolMetricsData>
  /** The tokens in the last request, cached ones included. */
  readonly latestContextSize: number | undefined
  /** The tokens in the last request and its reply. */
  readonly projectedContextSize: number | undefined
  /** The time spent in cycles, in milliseconds. */
  readonly totalDuration: number
  /** Attempts that repeated a model call, whoever asked for it. */
  readonly retryCount: number
  /** The time spent waiting to repeat them, in milliseconds. */
  readonly retryWaitMs: number

  constructor(data: Partial<AgentMetricsData> = {}) {
    this.cycleCount = data.cycleCount ?? 0
    this.accumulatedUsage = data.accumulatedUsage ?? noUsage()
    this.accumulatedMetrics = data.accumulatedMetrics ?? { latencyMs: 0 }
    this.agentInvocations = data.agentInvocations ?? []
    this.toolMetrics = data.toolMetrics ?? {}
    this.latestContextSize = data.latestContextSize
    this.projectedContextSize = data.projectedContextSize
    this.totalDuration = data.totalDuration ?? 0
    this.retryCount = data.retryCount ?? 0
    this.retryWaitMs = data.retryWaitMs ?? 0
  }

  get latestAgentInvocation(): InvocationMetricsData | undefined {
    return this.agentInvocations.at(-1)
  }

  get accumulatedData(): { usage: Usage; metrics: Metrics } {
    return { usage: this.accumulatedUsage, metrics: this.accumulatedMetrics }
  }

  get averageCycleTime(): number {
    return ratio(this.totalDuration, this.cycleCount)
  }

  get toolUsage(): Record<string, ToolMetricsData & { averageTime: number; successRate: number }> {
    return Object.fromEntries(
      Object.entries(this.toolMetrics).map(([name, tool]) => {
        const averageTime = ratio(tool.totalTime, tool.callCount)
        return [name, { ...tool, averageTime, successRate: ratio(tool.successCount, tool.callCount) }]
      }),
    )
  }

  toJSON(): AgentMetricsData {
    const { latestContextSize, projectedContextSize, retryCount, retryWaitMs, ...totals } = this as AgentMetrics
    return {
      ...totals,
      ...(retryCount > 0 && { retryCount, retryWaitMs }),
      ...(latestContextSize !== undefined && { latestContextSize }),
      ...(projectedContextSize !== undefined && { projectedContextSize }),
    }
  }
}

type ContextSizes = Pick<AgentMetricsData, 'latestContextSize' | 'projectedContextSize'>

/** @internal Keeps an agent's running totals. */
export class Meter {
  readonly #totals: Required<Omit<AgentMetricsData, keyof ContextSizes>> = {
    cycleCount: 0,
    accumulatedUsage: noUsage(),
    accumulatedMetrics: { latencyMs: 0 },
    agentInvocations: [],
    toolMetrics: {},
    totalDuration: 0,
    retryCount: 0,
    retryWaitMs: 0,
  }
  #context: ContextSizes = {}
  #open: { cycle: AgentLoopMetricsData; startedAt: number } | undefined

  get metrics(): AgentMetrics {
    return new AgentMetrics({ ...this.#totals, ...this.#context })
  }

  startInvocation(): void {
    this.endCycle()
    this.#totals.agentInvocations.push({ cycles: [], usage: noUsage() })
  }

  /** Gives its id. */
  startCycle(): string {
    this.endCycle()
    const cycle = { cycleId: `cycle-${++this.#totals.cycleCount}`, duration: 0, usage: noUsage() }
    this.#totals.agentInvocations.at(-1)?.cycles.push(cycle)
    this.#open = { cycle, startedAt: performance.now() }
    return cycle.cycleId
  }

  endCycle(): void {
    if (!this.#open) return
    const { cycle, startedAt } = this.#open
    cycle.duration = Math.round(performance.now() - startedAt)
    this.#totals.totalDuration += cycle.duration
    this.#open = undefined
  }

  addModelCall(usage?: Usage, metrics?: Metrics): void {
    const { accumulatedUsage, accumulatedMetrics, agentInvocations } = this.#totals
    accumulatedMetrics.latencyMs += metrics?.latencyMs ?? 0
    if (!usage) return
    for (const total of [accumulatedUsage, agentInvocations.at(-1)?.usage, this.#open?.cycle.usage]) {
      if (total) addUsage(total, usage)
    }
    this.#context = contextSizes(usage)
  }

  addRetry(waitedMs: number): void {
    for (const total of [this.#totals, this.#totals.agentInvocations.at(-1) ?? {}] as Partial<AgentMetricsData>[]) {
      total.retryCount = (total.retryCount ?? 0) + 1
      total.retryWaitMs = (total.retryWaitMs ?? 0) + waitedMs
    }
  }

  addToolCall(name: string, durationMs: number, success: boolean): void {
    const { toolMetrics } = this.#totals
    // A model can ask for a tool by any name, `constructor` and `__proto__` included.
    if (!Object.hasOwn(toolMetrics, name)) {
      const value = { callCount: 0, successCount: 0, errorCount: 0, totalTime: 0 }
      Object.defineProperty(toolMetrics, name, { value, enumerable: true, writable: true, configurable: true })
    }
    const tool = toolMetrics[name] as ToolMetricsData
    tool.callCount++
    tool[success ? 'successCount' : 'errorCount']++
    tool.totalTime += durationMs
  }
}

const USAGE_KEYS = [
  'inputTokens',
  'outputTokens',
  'totalTokens',
  'cacheReadInputTokens',
  'cacheWriteInputTokens',
  'reasoningTokens',
] as const

function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, totalTokens: 0 }
}

function addUsage(total: Usage, usage: Usage): void {
  for (const key of USAGE_KEYS) {
    const tokens = usage[key]
    if (tokens !== undefined) total[key] = (total[key] ?? 0) + tokens
  }
}

function contextSizes(usage: Usage): ContextSizes {
  const projectedContextSize = rust().contextAfter(JSON.stringify(usage))
  return { latestContextSize: projectedContextSize - usage.outputTokens, projectedContextSize }
}

function ratio(total: number, count: number): number {
  return count > 0 ? total / count : 0
}
