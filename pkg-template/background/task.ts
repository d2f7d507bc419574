import { JsonBlock } from '../content/blocks.js'
import { copyJson, definedFields, type JSONValue } from '../content/json.js'
import {
  type ToolResultContent,
  type ToolResultContentData,
  toolResultContentFromData,
} from '../content/tool-result.js'
import type { LocalAgent } from '../contract/agent.js'
import type { ChildRecord } from '../state/checkpoint.js'
import type { InterruptData } from '../state/interrupt.js'

/** Strands' key in `appState`, which a session stores. */
const KEY = 'strands.backgroundTasks'

/** A task from its call until the model has its outcome. All but `belay` is as Strands stores it. */
export interface Task {
  taskId: string
  toolUseId: string
  toolName: string
  status: 'queued' | 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled'
  createdAt: string
  lastUpdatedAt: string
  result?: { content: ToolResultContentData[] } | undefined
  error?: { type: 'toolError' | 'executionError' | 'timeout'; message: string } | undefined
  /** Answered or not. */
  interrupts?: InterruptData[] | undefined
  belay?: TaskRun
}

/** What it takes to run a task on another page. */
export interface TaskRun {
  version: 1
  input: JSONValue
  /** The `trackingId` of the reply that has the call. */
  reply?: string | undefined
  idempotent?: boolean
  /** The agent that serves it, while that waits for answers. */
  children?: Record<string, ChildRecord>
  /** The id of the call that has put its questions to the person. */
  askedBy?: string | undefined
}

export type Outcome = Pick<Task, 'status' | 'result' | 'error' | 'interrupts' | 'belay'>

export function hasEnded({ status }: Task): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled'
}

export function isActive({ status }: Task): boolean {
  return status === 'queued' || status === 'working'
}

export function failure(message: string, type: 'executionError' | 'timeout' = 'executionError'): Outcome {
  return { status: 'failed', error: { type, message } }
}

/** What the model is told of it. */
export function report(task: Task): ToolResultContent[] {
  const json = definedFields(task, 'taskId', 'toolUseId', 'toolName', 'status', 'createdAt', 'lastUpdatedAt', 'error')
  return [
    new JsonBlock({ json: copyJson(json) }),
    ...(task.result?.content ?? []).map((data) => toolResultContentFromData(data as never)),
  ]
}

/** Read afresh each time, since another tab or a snapshot may have replaced the state. */
export class TaskList {
  readonly listeners = new Set<() => void>()
  readonly #agent: LocalAgent

  constructor(agent: LocalAgent) {
    this.#agent = agent
  }

  get all(): readonly Task[] {
    const tasks = this.#agent.appState.shared[KEY]
    return Array.isArray(tasks) ? (tasks as unknown as Task[]) : []
  }

  get(taskId: string | undefined): Task | undefined {
    return this.all.find((task) => task.taskId === taskId)
  }

  add(task: Task): void {
    this.#replace([...this.all, task])
  }

  update(taskId: string, changes: Partial<Task>): void {
    const lastUpdatedAt = new Date().toISOString()
    this.#replace(this.all.map((task) => (task.taskId === taskId ? { ...task, ...changes, lastUpdatedAt } : task)))
  }

  remove(taskId: string): void {
    this.#replace(this.all.filter((task) => task.taskId !== taskId))
  }

  #replace(tasks: Task[]): void {
    if (tasks.length > 0) this.#agent.appState.set(KEY, JSON.parse(JSON.stringify(tasks)))
    else this.#agent.appState.delete(KEY)
    for (const listener of this.listeners) listener()
  }
}
