import { anySignal } from '../../base/abort.js'
import { warnOnce } from '../../base/logging.js'
import { randomUuid } from '../../base/uuid.js'
import { ModelError } from '../../models/errors.js'
import { checked } from '../../models/failure.js'
import type { ModelProgress } from '../../models/progress.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { promptApiPart } from '../../wasm/parts/prompt-api.js'
import type { ChatChunk, ChatRequest, Engine } from '../engine.js'
import {
  downloadFailed,
  explain,
  isNamed,
  isTruncation,
  OWNER,
  overflow,
  type Prompt,
  type PromptApi,
  promptApi,
  type Session,
  type SessionOptions,
} from './api.js'

/** What Rust makes of a request. Only one with tools has constraints. */
interface Plan {
  initialPrompts: Prompt[]
  input: Prompt[]
  constraint?: object
  /** For a browser that refuses a keyword in some tool's schema. */
  looseConstraint?: object
  leavesOutMedia: boolean
}

type Emit = (chunk: ChatChunk) => void

/** Each reply has a session of its own, since anything in the history may have changed since the last. */
export class BuiltInEngine implements Engine {
  readonly contextWindow: number | undefined
  isBroken = false
  readonly #api: PromptApi
  readonly #options: SessionOptions
  readonly #closing = new AbortController()

  private constructor(api: PromptApi, options: SessionOptions, contextWindow: number) {
    this.#api = api
    this.#options = options
    this.contextWindow = Number.isFinite(contextWindow) ? contextWindow : undefined
  }

  /** Has the browser download its model, if it has to. */
  static async start(options: SessionOptions, signal: AbortSignal, report: (progress: ModelProgress) => void) {
    const api = promptApi()
    if (!api) {
      const where = 'Desktop Chrome has it in secure pages, and not in workers'
      throw new ModelError(`${OWNER}: there is no Prompt API (LanguageModel) here. ${where}`)
    }
    const availability = await api.availability(options)
    if (availability === 'unavailable') {
      const causes = 'The device may lack the memory or disk space, or the model may not know the languages'
      throw new ModelError(`${OWNER}: the browser says that its model is unavailable. ${causes}`)
    }
    const isHere = availability === 'available'
    // The browser would wait for the connection, and hold up a router that has somewhere else to go.
    if (!isHere && globalThis.navigator?.onLine === false) throw downloadFailed('it is offline')

    const show = (fraction: number) =>
      report(isHere || fraction === 1 ? { stage: 'starting' } : { stage: 'downloading', fraction })
    const monitor = (download: EventTarget) =>
      download.addEventListener('downloadprogress', (event) => show((event as ProgressEvent).loaded))
    show(0)
    const session = await api.create({ ...options, signal, monitor }).catch((thrown) => Promise.reject(explain(thrown)))
    const engine = new BuiltInEngine(api, options, session.contextWindow)
    session.destroy()
    return engine
  }

  async complete(request: ChatRequest, emit: Emit, stop: AbortSignal): Promise<void> {
    const plan: Plan = JSON.parse(checked(() => rust(promptApiPart).planPrompt(JSON.stringify(request))))
    if (plan.leavesOutMedia) warnOnce(`${OWNER} takes only text, so other content was left out of the request.`)
    const overflowing = new AbortController()
    const signal = anySignal(stop, this.#closing.signal, overflowing.signal)
    let session: Session | undefined
    try {
      session = await this.#api.create({ ...this.#options, initialPrompts: plan.initialPrompts, signal })
      // The session has dropped turns, which is for the conversation manager to decide.
      session.addEventListener('contextoverflow', () => overflowing.abort(overflow()))
      await answer(session, plan, emit, signal)
    } catch (thrown) {
      signal.throwIfAborted()
      throw explain(thrown)
    } finally {
      session?.destroy()
    }
  }

  close(): void {
    this.#closing.abort(new ModelError(`${OWNER}: the model was unloaded`))
  }
}

async function answer(session: Session, { input, constraint, looseConstraint }: Plan, emit: Emit, signal: AbortSignal) {
  const inputTokens = session.contextUsage + (await session.measureContextUsage(input, { signal }))
  if (inputTokens > session.contextWindow) throw overflow()

  const callId = randomUuid()
  let text = ''
  let sent: number | undefined
  const pass = (ending?: wasm.PromptEnding) => {
    signal.throwIfAborted()
    const read = rust(promptApiPart).readPromptReply({ text, isConstrained: !!constraint, callId, sent, ending })
    sent = read.sent
    emit(JSON.parse(read.chunk))
  }
  const prompt = async (responseConstraint: object | undefined) => {
    // The system prompt has described the tools already.
    const form = responseConstraint && { responseConstraint, omitResponseConstraintInput: true }
    for await (const piece of session.promptStreaming(input, { signal, ...form })) {
      text += piece
      pass()
    }
  }

  try {
    await prompt(constraint).catch((thrown) => {
      if (!constraint || text || !isNamed(thrown, 'NotSupportedError')) throw thrown
      return prompt(looseConstraint)
    })
    pass('whole')
  } catch (thrown) {
    if (!isTruncation(thrown)) throw thrown
    pass('truncated')
  }
  const total = Math.max(inputTokens, session.contextUsage)
  emit({
    choices: [],
    usage: { prompt_tokens: inputTokens, completion_tokens: total - inputTokens, total_tokens: total },
  })
}
