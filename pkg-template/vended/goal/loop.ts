import { unlessAborted } from '../../base/abort.js'
import { toError } from '../../base/errors.js'
import { logger, warnOnce } from '../../base/logging.js'
import * as is from '../../base/options.js'
import { Unproxied } from '../../base/unproxied.js'
import { ask } from '../../composed/ask.js'
import { TextBlock } from '../../content/blocks.js'
import { mark } from '../../content/marks.js'
import { Message } from '../../content/message.js'
import { isPrompt } from '../../content/message-kinds.js'
import type { LocalAgent, Plugin } from '../../contract/agent.js'
import {
  AfterInvocationEvent,
  BeforeInvocationEvent,
  BeforeModelCallEvent,
  MessageAddedEvent,
} from '../../contract/events.js'
import { Model } from '../../models/model.js'
import { scopeOf } from '../../state/scope.js'
import { replaceState } from '../../state/state-store.js'
import { outputToolOf } from '../../tools/output-tool.js'
import { buildJudgePrompt, JUDGE_OUTCOME_SCHEMA, JUDGE_SYSTEM_PROMPT, type ValidationOutcome } from './judge.js'
import type { GoalAttempt, GoalLoopOptions, GoalResult, GoalStopReason } from './types.js'

/** The attempts at one input. */
interface GoalRun {
  readonly startedAt: number
  readonly attempts: GoalAttempt[]
  /** Puts the agent back to where the first attempt began. */
  rewind?: () => void
  result?: GoalResult
}

/** One pass of the agent, which is an attempt if it ends with an answer. */
interface Pass {
  readonly opening: BeforeInvocationEvent
  readonly signal: AbortSignal
  reply?: Message
}

const agentsWithGoals = /* @__PURE__ */ new WeakSet<LocalAgent>()

/** Checks each answer against a goal, and sends the agent back with feedback until one meets it. */
export class GoalLoop extends Unproxied implements Plugin {
  readonly name: string
  readonly #options: GoalLoopOptions
  readonly #runs = new WeakMap<LocalAgent, GoalRun>()

  constructor(options: GoalLoopOptions) {
    super()
    const orInfinity = (rule: is.Rule): is.Rule => ({
      ...rule,
      accepts: (value) => value === Number.POSITIVE_INFINITY || rule.accepts(value),
    })
    is.checkOptions('GoalLoop', options, {
      goal: is.required(is.either(is.text, is.function)),
      judge: is.shape({ model: is.instanceOf(Model, 'a Model'), systemPrompt: is.text }),
      maxAttempts: orInfinity(is.positiveInteger),
      timeout: orInfinity(is.positive),
      name: is.text,
      preserveContext: is.boolean,
      resumePromptTemplate: is.function,
    })
    this.name = options.name ?? 'strands:goal-loop'
    this.#options = { ...options }
    if (![options.maxAttempts, options.timeout].some(Number.isFinite)) {
      warnOnce(`plugin=<${this.name}> | with no maxAttempts or timeout, a goal that cannot be met is tried for ever`)
    }
  }

  /** How the agent's latest run ended. Undefined during one, and after one that failed or was cancelled. */
  lastResult(agent: LocalAgent): GoalResult | undefined {
    return this.#runs.get(agent)?.result
  }

  initAgent(agent: LocalAgent): void {
    if (agentsWithGoals.has(agent)) throw new Error('An agent takes one GoalLoop. Put all the checks in its goal')
    agentsWithGoals.add(agent)
    const begin = () => this.#runs.set(agent, { startedAt: Date.now(), attempts: [] })
    let pass: Pass | undefined

    agent.addHook(BeforeInvocationEvent, (opening) => {
      pass = { opening, signal: agent.cancelSignal }
      // After a pause or a failure, the attempts go on until there is new input.
      if (!this.#runs.has(agent) || this.lastResult(agent)) begin()
    })
    agent.addHook(MessageAddedEvent, ({ message }) => {
      if (isPrompt(message)) begin()
      else if (pass && message.role === 'assistant') pass.reply = message
    })
    if (this.#options.preserveContext === false) {
      const note = () => {
        const run = this.#runs.get(agent) as GoalRun
        run.rewind ??= rewinder(agent)
      }
      // Last, so that it has the history as the model gets it.
      agent.addHook(BeforeModelCallEvent, note, { order: Number.POSITIVE_INFINITY })
    }
    agent.addHook(AfterInvocationEvent, async (event) => {
      const answer = pass && answerOf(pass, agent)
      pass = undefined
      if (answer && event.resume === undefined) await this.#review(answer, event)
    })
  }

  async #review(answer: Message, event: AfterInvocationEvent): Promise<void> {
    const { agent } = event
    const { maxAttempts, timeout, resumePromptTemplate = askAgain } = this.#options
    const run = this.#runs.get(agent) as GoalRun
    const end = (stopReason: GoalStopReason) => {
      run.result = { passed: stopReason === 'satisfied', stopReason, attempts: run.attempts }
    }
    if (timeout && Date.now() - run.startedAt >= timeout) return end('timeout')

    const outcome = await unlessAborted(this.#validate(answer, agent), agent.cancelSignal, () => undefined)
    if (!outcome) {
      // The cancel ends this next pass at once, so an answer that was never checked is not reported as the end.
      event.resume = []
      return
    }
    const { passed, feedback } = outcome
    run.attempts.push({ attempt: run.attempts.length + 1, passed, ...(feedback !== undefined && { feedback }) })
    if (passed) return end('satisfied')
    if (run.attempts.length === maxAttempts) return end('maxAttempts')

    const prompt = resumePromptTemplate(feedback?.trim() || undefined)
    const content = typeof prompt === 'string' ? [new TextBlock(prompt)] : prompt
    run.rewind?.()
    // A stateful model's history is emptied after this hook, and its server no longer has the input. It goes again.
    const resent = run.rewind && agent.model.stateful ? agent.messages.splice(0) : []
    const again = resent.flatMap((message) => (message.role === 'user' ? message.content : []))
    event.resume = [mark(new Message({ role: 'user', content: [...again, ...content] }), { kind: 'guidance' })]
  }

  async #validate(answer: Message, agent: LocalAgent): Promise<ValidationOutcome | undefined> {
    const { goal } = this.#options
    try {
      const outcome = await (typeof goal === 'string' ? this.#judge(goal, agent) : goal(answer, agent))
      if (typeof outcome === 'boolean') return { passed: outcome }
      const verdict = await JUDGE_OUTCOME_SCHEMA['~standard'].validate(outcome)
      if (verdict.issues) throw new TypeError('the goal must give true, false or { passed, feedback }')
      return verdict.value
    } catch (error) {
      logger.warn(`plugin=<${this.name}> error=<${error}> | the answer could not be checked, so the attempt has failed`)
      return { passed: false, feedback: `Validator error: ${toError(error).message}` }
    }
  }

  async #judge(goal: string, agent: LocalAgent): Promise<ValidationOutcome> {
    const { model = agent.model, systemPrompt = JUDGE_SYSTEM_PROMPT } = this.#options.judge ?? {}
    const { structuredOutput } = await ask(agent, {
      name: 'goal-judge',
      model,
      systemPrompt,
      input: buildJudgePrompt(goal, agent.messages),
      schema: JUDGE_OUTCOME_SCHEMA,
      cancelSignal: agent.cancelSignal,
    })
    return structuredOutput ?? { passed: false }
  }
}

/** Undefined if the pass was denied, cancelled or paused, has failed, or has reached a limit. */
function answerOf({ opening, signal, reply }: Pass, agent: LocalAgent): Message | undefined {
  const { isCut, isPaused } = scopeOf(agent).checkpoint
  if (opening.cancel || signal.aborted || isCut || isPaused) return undefined
  const calls = reply?.content.filter((block) => block.type === 'toolUseBlock') ?? []
  const hasOutput = calls.some(({ toolUseId }) => outputToolOf(agent)?.parsed.has(toolUseId))
  return calls.length === 0 || hasOutput ? reply : undefined
}

/** Not a snapshot: loading one would also take the attempts out of what the person has seen. */
function rewinder(agent: LocalAgent): () => void {
  const [messages, { systemPrompt }, state] = [[...agent.messages], agent, agent.modelState.getAll()]
  return () => {
    agent.messages.splice(0, agent.messages.length, ...messages)
    agent.systemPrompt = systemPrompt
    replaceState(agent.modelState, state)
  }
}

function askAgain(feedback: string | undefined): string {
  return `An automatic check found that the last answer falls short. Answer again, in full.${feedback ? `\n\n${feedback}` : ''}`
}
