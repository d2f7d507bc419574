import type { Usage } from '../content/usage.js'
import type { RunnableAgent } from '../contract/agent.js'
import type { AfterModelCallEvent } from '../contract/events.js'
import type { Fetch } from '../models/connection.js'
import type { ModelStreamEvent } from '../models/stream-events.js'
import { recordError, summaryOf } from './errors.js'
import type { Injector } from './injector.js'
import { requestHeadersAsText } from './keys.js'
import type { StepTree } from './step-tree.js'
import { listenTo, type RequestListener, type SentRequest } from './tap.js'
import { asText, ClippedText, contentAsText } from './text.js'
import type { Step } from './types.js'

/** What the parts of a recorder share. */
export interface Recording {
  readonly tree: StepTree
  /** The agent, and its children while they work for it. */
  readonly followed: Set<object>
  injector: Injector
}

/** `ScriptedModel` asks such a host, which cannot exist, with a request that has nothing of the conversation. */
const MADE_UP_URL = /^https:\/\/[^/]+\.invalid\//

/** Records one attempt at a model call. */
export class AttemptRecord implements RequestListener {
  readonly step: Step
  readonly #recording: Recording
  readonly #tree: StepTree
  readonly #stopListening: () => void
  readonly #streamed: { reply?: ClippedText; reasoning?: ClippedText } = {}
  #requests = 0
  #usage: Usage | undefined

  constructor(recording: Recording, step: Step, agent: RunnableAgent) {
    this.#recording = recording
    this.#tree = recording.tree
    this.step = step
    this.#stopListening = listenTo(agent.cancelSignal, this)
    const tools = agent.tools.map(({ toolSpec }) => toolSpec)
    const prompt = { systemPrompt: agent.systemPrompt, tools, messages: [...agent.messages] }
    this.#tree.writeLive(step, 'prompt', (clean) => new ClippedText().add(asText(prompt)).read(clean))
  }

  fetch(own: Fetch | undefined, url: string): Fetch | undefined {
    return this.#recording.injector.fetch(own, url, (fault) => this.#tree.state(this.step, { fault }))
  }

  sent({ url, body, headers, secrets }: SentRequest): void {
    if (MADE_UP_URL.test(url)) return
    this.#tree.learn(secrets)
    this.#tree.state(this.step, { url, requests: ++this.#requests > 1 ? this.#requests : undefined })
    this.#tree.write(this.step, 'requestHeaders', requestHeadersAsText(headers))
    if (body === undefined) return
    this.#tree.write(this.step, 'prompt', '')
    this.#tree.write(this.step, 'request', body)
  }

  answered(status: number): void {
    if (this.#requests > 0) this.#tree.state(this.step, { status })
  }

  add(event: ModelStreamEvent): void {
    if (event.type === 'modelContentBlockDeltaEvent') {
      const { delta } = event
      if (delta.type === 'textDelta') this.#append('reply', delta.text)
      else if (delta.type === 'toolUseInputDelta') this.#append('reply', delta.input)
      else if (delta.type === 'reasoningContentDelta') this.#append('reasoning', delta.text ?? '')
    } else if (event.type === 'modelContentBlockStartEvent' && event.start) {
      this.#append('reply', `${this.#streamed.reply ? '\n' : ''}→ ${event.start.name} `)
    } else if (event.type === 'modelMetadataEvent') this.#usage = event.usage ?? this.#usage
  }

  end({ model, stopData, error }: AfterModelCallEvent, wasCancelled: boolean): void {
    const { step } = this
    const tree = this.#tree
    this.close()
    const usage = stopData?.message.metadata?.usage ?? this.#usage
    if (usage) tree.spend(step, usage)
    tree.state(step, { model: model.modelId, stopReason: stopData?.stopReason })
    if (stopData) {
      // Not all of a reply need have been streamed, and a guardrail may have replaced what was.
      tree.write(step, 'reply', contentAsText(stopData.message.content))
      tree.end(step, 'success', 'answered')
    } else if (error && !wasCancelled) {
      recordError(tree, step, error)
      tree.end(step, 'error', summaryOf(error))
    } else tree.end(step, 'stopped', 'stopped')
  }

  close(): void {
    this.#stopListening()
  }

  #append(name: 'reply' | 'reasoning', piece: string): void {
    const text = this.#streamed[name] ?? this.#startText(name)
    text.add(piece)
  }

  #startText(name: 'reply' | 'reasoning'): ClippedText {
    const { step } = this
    const text = new ClippedText()
    this.#streamed[name] = text
    this.#tree.writeLive(step, name, (clean) => text.read(clean))
    this.#tree.state(step, { firstTokenMs: step.facts.firstTokenMs ?? this.#tree.now(step) - step.startMs })
    return text
  }
}
