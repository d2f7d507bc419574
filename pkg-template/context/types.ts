import type { Message } from '../content/message.js'
import type { LocalAgent } from '../contract/agent.js'
import type { Model } from '../models/model.js'
import type { Storage } from '../storage/storage.js'
import type { Stash } from './stash.js'

/** One way to make a history smaller. */
export interface ContextStrategy {
  readonly name: string
  /** Called once, when the agent starts. */
  init?(agent: LocalAgent, stash?: Stash): void
  /** Called before each model call, and after an overflow. Says whether it changed anything. */
  apply(context: ContextState): Promise<boolean>
}

export interface ContextState {
  /** Change it in place. */
  messages: Message[]
  agent: LocalAgent
  /** The share of the model's context window that the next request would take. */
  utilization: number
  /** The model has refused the history as too long, whatever `utilization` says. */
  overflow?: boolean
  stash?: Stash
}

export interface StashConfig {
  /** The default is the session's folder, or else the agent's `storage`, or else memory. */
  storage?: Storage
  /** `false` leaves out the tool `retrieve_context`. */
  retrievalTool?: false
}

export type StrategyPresetName =
  'proactiveSummarization' | 'largeToolOffloading' | 'overflowProtection' | 'staleToolCleanup'

export interface ContextManagerConfig {
  /** Applied in order. The default is those of `'auto'`. */
  strategies?: (ContextStrategy | StrategyPresetName)[]
  /** Keeps what was offloaded, for the model to fetch. The default is true. */
  stash?: StashConfig | boolean
}

/** A list names tools, as `'tool::search'`, or leaves them out, as `'!tool::search'`. */
export type OffloadTarget = '*' | 'toolResults' | 'toolResultErrors' | 'assistantText' | 'userText' | string[]

export interface OffloadConditions {
  /** Only blocks of more tokens than this. */
  threshold?: number
  /** Only from this share of the context window on. With it, whole messages go, and not single blocks. */
  utilization?: number
  /** How many of the latest matching messages are left alone. Below 1, it is their share. */
  preserveRecent?: number
}

export interface OffloadStrategyBuilder extends ContextStrategy {
  when(conditions: OffloadConditions): ContextStrategy
}

export interface TruncateConfig {
  /** The default is 1,000. */
  previewTokens?: number
  /** Which part stays. The default is `headTail`. */
  preview?: 'head' | 'tail' | 'headTail'
}

export interface SummarizeConfig {
  /** The default is the agent's. */
  model?: Model
  systemPrompt?: string
}
