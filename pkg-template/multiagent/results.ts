import * as is from '../base/options.js'
import { copyJson, definedFields, type JSONValue } from '../content/json.js'
import { type ContentBlock, contentBlockFromData } from '../content/message.js'
import type { Usage } from '../content/usage.js'
import { Interrupt } from '../state/interrupt.js'

/** Where a node is in its life. */
export const Status = {
  PENDING: 'PENDING',
  EXECUTING: 'EXECUTING',
  COMPLETED: 'COMPLETED',
  FAILED: 'FAILED',
  CANCELLED: 'CANCELLED',
  INTERRUPTED: 'INTERRUPTED',
} as const

export type Status = (typeof Status)[keyof typeof Status]
export type ResultStatus = Exclude<Status, 'PENDING' | 'EXECUTING'>

/** What `Node.handle` returns. The default status is `COMPLETED`. */
export type NodeResultUpdate = Partial<Omit<NodeResult, 'type'>>

/** One run of one node. */
export class NodeResult {
  readonly type = 'nodeResult'
  readonly nodeId: string
  readonly status: ResultStatus
  /** In milliseconds. */
  readonly duration: number
  readonly content: ContentBlock[]
  declare readonly error?: Error
  declare readonly structuredOutput?: unknown
  declare readonly usage?: Usage
  /** With the status `INTERRUPTED`: the questions that the node waits on. */
  declare readonly interrupts?: Interrupt[]

  constructor(data: {
    nodeId: string
    status: ResultStatus
    duration: number
    content?: ContentBlock[]
    error?: Error
    structuredOutput?: unknown
    usage?: Usage
    interrupts?: Interrupt[]
  }) {
    this.nodeId = data.nodeId
    this.status = data.status
    this.duration = data.duration
    this.content = data.content ?? []
    Object.assign(this, definedFields(data, 'error', 'structuredOutput', 'usage', 'interrupts'))
  }

  static fromJSON(data: JSONValue): NodeResult {
    const json = data as unknown as NodeResult
    if (typeof json?.nodeId !== 'string') throw new TypeError('A node\'s result must be an object with a "nodeId"')
    return new NodeResult({ ...json, ...readShared(json) })
  }

  toJSON(): JSONValue {
    const { error, structuredOutput } = this
    // A schema's transform may give what JSON cannot hold, which must not keep the run from being stored.
    const output = is.json.accepts(structuredOutput) ? structuredOutput : undefined
    return copyJson({ ...this, error: error?.message, structuredOutput: output })
  }
}

/** One run of a graph or a swarm. */
export class MultiAgentResult {
  readonly type = 'multiAgentResult'
  /** The first of `FAILED`, `INTERRUPTED` and `CANCELLED` that any node has, or else `COMPLETED`. */
  readonly status: ResultStatus
  /** In the order in which the nodes ended. */
  readonly results: NodeResult[]
  /** The answer: what the nodes said that led to no other. */
  readonly content: ContentBlock[]
  /** In milliseconds. */
  readonly duration: number
  /** That of all the nodes. */
  readonly usage: Usage
  declare readonly error?: Error
  /** The questions that the run waits on. */
  declare readonly interrupts?: Interrupt[]

  constructor(data: {
    status?: ResultStatus
    results: NodeResult[]
    content?: ContentBlock[]
    duration: number
    error?: Error
    interrupts?: Interrupt[]
  }) {
    const { results, interrupts = results.flatMap((result) => result.interrupts ?? []) } = data
    const isFound = (status: Status) => results.some((result) => result.status === status)
    this.status = data.status ?? (['FAILED', 'INTERRUPTED', 'CANCELLED'] as const).find(isFound) ?? 'COMPLETED'
    this.results = results
    this.content = data.content ?? []
    this.duration = data.duration
    this.usage = totalUsage(results)
    Object.assign(this, definedFields(data, 'error'), interrupts.length > 0 && { interrupts })
  }

  static fromJSON(data: JSONValue): MultiAgentResult {
    const json = data as unknown as MultiAgentResult
    const results = (json.results as unknown as JSONValue[]).map(NodeResult.fromJSON)
    return new MultiAgentResult({ ...json, ...readShared(json), results })
  }

  toJSON(): JSONValue {
    return copyJson({ ...this, error: this.error?.message })
  }
}

/** @internal */
export function totalUsage(results: readonly { usage?: Usage }[]): Usage {
  const total: Usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 }
  for (const { usage } of results) {
    for (const [key, tokens] of Object.entries(usage ?? {}) as [keyof Usage, number | undefined][]) {
      if (tokens !== undefined) total[key] = (total[key] ?? 0) + tokens
    }
  }
  return total
}

function readShared({ content = [], error, interrupts }: NodeResult | MultiAgentResult) {
  return {
    content: content.map(contentBlockFromData),
    ...(error !== undefined && { error: new Error(String(error)) }),
    ...(interrupts && { interrupts: interrupts.map(Interrupt.fromJSON) }),
  }
}
