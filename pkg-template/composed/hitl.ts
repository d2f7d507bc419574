import { unlessAborted } from '../base/abort.js'
import * as is from '../base/options.js'
import { isSameJson, type JSONValue } from '../content/json.js'
import type { BeforeToolCallEvent } from '../contract/events.js'
import { type InterventionAction, InterventionActions } from '../interventions/actions.js'
import { InterventionHandler } from '../interventions/handler.js'
import { Model } from '../models/model.js'
import { rust } from '../runtime/wasm.js'
import { scopeOf } from '../state/scope.js'
import { approves } from '../tools/approval.js'
import type * as wasm from '../wasm/belay.js'
import { hitlPart } from '../wasm/parts/hitl.js'
import { type HumanInTheLoopClassifier, type LlmClassifierConfig, riskClassifier } from './risk-classifier.js'

export type { HumanInTheLoopClassifier, LlmClassifierConfig }

export interface HumanInTheLoopConfig {
  /** Tools that run without asking. `*` is every tool, and `!name` always asks, whatever else is said. */
  allowedTools?: string[]
  /** Decides for each call of a tool that is not listed. `true` or options have a model decide. By default all ask. */
  classifier?: boolean | LlmClassifierConfig | HumanInTheLoopClassifier
  /** Lets a person approve a tool for good. That is kept in `appState`, under `hitl:trustedTools`. */
  enableTrust?: boolean
  /** Says whether a response trusts the tool. By default "t" and "trust" do, in any letter case. */
  evaluateTrust?: (response: JSONValue) => boolean
  /** Says whether a response approves the call. By default `true`, "y" and "yes" do, in any letter case. */
  evaluate?: (response: JSONValue) => boolean
  /** Gets the response while the run waits. Without it, the run pauses with an interrupt. */
  ask?: (prompt: string) => Promise<JSONValue>
}

const TRUSTED = 'hitl:trustedTools'

/** Has a person approve each tool call. */
export class HumanInTheLoop extends InterventionHandler {
  readonly name = 'strands:human-in-the-loop'
  readonly #config: HumanInTheLoopConfig
  readonly #classify: HumanInTheLoopClassifier | undefined

  constructor(config: HumanInTheLoopConfig = {}) {
    super()
    const llm = is.shape({ systemPrompt: is.text, model: is.instanceOf(Model, 'a Model') })
    is.checkOptions('HumanInTheLoop', config, {
      allowedTools: is.listOf(is.text),
      classifier: is.either(is.boolean, is.function, llm),
      enableTrust: is.boolean,
      evaluateTrust: is.function,
      evaluate: is.function,
      ask: is.function,
    })
    this.#config = { ...config }
    const { classifier } = config
    if (typeof classifier === 'function') this.#classify = classifier
    else if (classifier) this.#classify = riskClassifier(classifier === true ? {} : classifier)
  }

  override async beforeToolCall(event: BeforeToolCallEvent): Promise<InterventionAction> {
    const { agent, toolUse, selectedTool } = event
    const { cancelSignal } = agent
    const { allowedTools: allowed, enableTrust, ask } = this.#config
    // The tool that will run, which an earlier hook may have chosen whatever the name says.
    const name = selectedTool?.name ?? toolUse.name
    const trusted = enableTrust ? agent.appState.get(TRUSTED) : undefined
    const mustAsk = rust(hitlPart).mustAsk(
      name,
      JSON.stringify({ allowed, trusted } satisfies Record<wasm.ToolListsKey, unknown>),
    )
    const { interrupts } = scopeOf(agent).checkpoint
    const id = `hook:beforeToolCall:${event.askedId}:${this.name}`
    const asked = interrupts.get(id)
    // A call that was put to a person is theirs to decide, even if the lists or the classifier would now let it by.
    const earlier = asked && String(asked.reason)
    const verdict = (mustAsk ?? earlier) === undefined ? await this.#classify?.(event) : undefined
    if (earlier === undefined && (mustAsk === false || verdict?.requiresHumanInTheLoop === false)) {
      return InterventionActions.proceed()
    }

    const why = verdict?.reason ? ` — ${verdict.reason}` : ''
    const [head, tail] = [`Approve "${name}"`, `?\n  Input: ${JSON.stringify(toolUse.input)}`]
    // Hooks run again after a pause, and an answer holds only for the call that was shown.
    const edit = asked?.belay?.answer?.input
    const isAsShown =
      earlier?.startsWith(head) && (edit === undefined ? earlier.endsWith(tail) : isSameJson(edit, toolUse.input))
    if (!isAsShown) interrupts.delete(id)
    const prompt = (isAsShown && edit === undefined && earlier) || head + why + tail
    const evaluate = (response: JSONValue) =>
      this.#evaluate(response, event, enableTrust && !mustAsk ? name : undefined)
    if (!ask) return InterventionActions.confirm(prompt, { evaluate })

    try {
      cancelSignal.throwIfAborted()
      // An `ask` that gives nothing has not approved, and must not pause instead.
      const response = (await unlessAborted(ask(prompt), cancelSignal)) ?? null
      return InterventionActions.confirm(prompt, { evaluate, response })
    } catch (error) {
      if (cancelSignal.aborted) return InterventionActions.deny('The run was cancelled before anyone answered.')
      throw error
    }
  }

  #evaluate(response: JSONValue, { agent }: BeforeToolCallEvent, trustable: string | undefined): boolean {
    const { evaluate, evaluateTrust } = this.#config
    const text = JSON.stringify(response)
    if (trustable && (evaluateTrust ? evaluateTrust(response) === true : rust(hitlPart).responseTrusts(text))) {
      agent.appState.set(TRUSTED, [...new Set([agent.appState.get(TRUSTED) ?? [], trustable].flat())])
      return true
    }
    return evaluate ? evaluate(response) : approves(response)
  }
}
