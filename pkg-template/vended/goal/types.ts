import type { ContentBlock, Message } from '../../content/message.js'
import type { LocalAgent } from '../../contract/agent.js'
import type { Model } from '../../models/model.js'
import type { ValidationOutcome } from './judge.js'

/** Says whether an answer meets the goal. One that throws has failed the attempt. */
export type Validator = (
  response: Message,
  agent: LocalAgent,
) => boolean | ValidationOutcome | Promise<boolean | ValidationOutcome>

export type GoalStopReason = 'satisfied' | 'maxAttempts' | 'timeout'

export interface GoalAttempt extends ValidationOutcome {
  /** The first is 1. */
  attempt: number
}

export interface GoalResult {
  passed: boolean
  stopReason: GoalStopReason
  attempts: readonly GoalAttempt[]
}

export interface JudgeConfig {
  /** The default is the agent's own. */
  model?: Model
  /** The default is `JUDGE_SYSTEM_PROMPT`. */
  systemPrompt?: string
}

export interface GoalLoopOptions {
  /** In words, for a model to judge by, or as a function. */
  goal: string | Validator
  /** For a goal in words. */
  judge?: JudgeConfig
  /** There is no default. Set this or `timeout`. */
  maxAttempts?: number
  /** In milliseconds, for all attempts. It is checked after each, and cuts none short. */
  timeout?: number
  name?: string
  /** If false, each attempt starts from the history that the first had, with the latest feedback. */
  preserveContext?: boolean
  /** Words the message that asks for another attempt. */
  resumePromptTemplate?: (feedback: string | undefined) => string | ContentBlock[]
}
