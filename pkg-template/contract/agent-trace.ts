import { randomUuid } from '../base/uuid.js'
import type { Message } from '../content/message.js'

type AgentTraceData = Omit<AgentTrace, 'children' | 'end' | 'toJSON'> & { children: AgentTraceData[] }

/** The timing of one cycle, or of a model attempt or tool call within it. Times are in milliseconds. */
export class AgentTrace {
  readonly id: string = randomUuid()
  readonly name: string
  readonly parentId: string | null
  readonly startTime: number
  endTime: number | null = null
  duration = 0
  readonly children: AgentTrace[] = []
  readonly metadata: Record<string, string> = {}
  /** A model call's reply. */
  message: Message | null = null

  constructor(name: string, options?: { parent?: AgentTrace; startTime?: number }) {
    this.name = name
    this.parentId = options?.parent?.id ?? null
    this.startTime = options?.startTime ?? Date.now()
    options?.parent?.children.push(this)
  }

  end(endTime: number = Date.now()): void {
    this.endTime = endTime
    this.duration = endTime - this.startTime
  }

  toJSON(): AgentTraceData {
    return { ...(this as AgentTrace), children: this.children.map((child) => child.toJSON()) }
  }
}
