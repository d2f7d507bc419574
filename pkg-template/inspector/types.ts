import type { Usage } from '../content/usage.js'

/** Something that happened in a run. It is plain data, and holds no key. */
export interface Step {
  /** No other step of its recorder has the same. */
  id: number
  /** A `run` inside a step is a child's. A `node` is one call of a graph's or a swarm's. A `pause` and a `message` take no time. */
  kind: 'run' | 'node' | 'attempt' | 'wait' | 'tool' | 'pause' | 'message'
  name: string
  /** How it went, in a few words. */
  note: string
  outcome: 'running' | 'success' | 'error' | 'stopped' | 'paused'
  /** Since the start of the outermost run, whose clock stands still between invocations. */
  startMs: number
  endMs?: number
  /** The tokens of this step and of all that it holds. */
  usage?: Usage
  facts: StepFacts
  texts: StepTexts
  steps: Step[]
  /** How many of its steps were dropped to save memory. */
  dropped?: number
}

/** What is known of a step, and is short. */
export interface StepFacts {
  /** When an outermost run began, as an ISO date. */
  startedAt?: string
  model?: string
  /** Without its query. */
  url?: string
  status?: number
  /** Present if the attempt made several. The last is the one that is kept. */
  requests?: number
  firstTokenMs?: number
  stopReason?: string
  /** The fault that was injected. */
  fault?: string
  /** The error's class. */
  error?: string
  /** As `ModelNetworkError.diagnosis`. */
  diagnosis?: string
  code?: string
  requestId?: string
  /** How long a wait was meant to be. */
  delayMs?: number
  toolUseId?: string
}

/** What is known of a step, and may be long. Media are shortened, and a very long text loses its middle. */
export interface StepTexts {
  input?: string
  /** The body that went over the network. */
  request?: string
  requestHeaders?: string
  /** What the agent had for the model, where there is no `request` to show. */
  prompt?: string
  reasoning?: string
  /** Of an attempt that failed, as much as had come. */
  reply?: string
  /** The last thing that a tool yielded. */
  progress?: string
  output?: string
  error?: string
  responseHeaders?: string
  responseBody?: string
}

/** What `Recorder.export` writes. */
export interface RunFile {
  format: 'belay-run'
  version: 1
  run: Step
}
