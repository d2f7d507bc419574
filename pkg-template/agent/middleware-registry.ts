import { CancelledError } from '../base/errors.js'
import { describe, isObject } from '../base/options.js'
import type { LocalAgent } from '../contract/agent.js'
import type {
  MiddlewareHandler,
  MiddlewareNext,
  MiddlewarePhase,
  MiddlewareStage,
  PhaseKind,
} from '../contract/middleware.js'
import { ExecuteToolStage, InvokeModelStage } from '../contract/stages.js'

type Phase = MiddlewarePhase<PhaseKind, unknown, unknown, unknown>
type Wrapper = MiddlewareHandler<unknown, unknown, unknown>

/** Outermost first. */
const NESTING: PhaseKind[] = ['input', 'output', 'wrap']

/** The middleware of one agent. */
export class MiddlewareRegistry {
  readonly #entries = new Set<{ phase: Phase; wrapper: Wrapper }>()

  add(target: unknown, handler: unknown): () => void {
    const phase = (isObject(target) && (target.Wrap ?? target)) as Phase
    // Another package's stage, as a plugin of Strands has, would never be run.
    if (phase._stage !== InvokeModelStage && phase._stage !== ExecuteToolStage) {
      const got = describe(phase._stage?.name ?? target)
      throw new TypeError(`addMiddleware: expected a stage of Belay's, such as InvokeModelStage, but got ${got}`)
    }
    if (typeof handler !== 'function') {
      throw new TypeError(`addMiddleware: the handler must be a function, but got ${describe(handler)}`)
    }
    const entry = { phase, wrapper: toWrapper(phase, handler as Wrapper) }
    this.#entries.add(entry)
    return () => void this.#entries.delete(entry)
  }

  has(stage: object): boolean {
    return [...this.#entries].some(({ phase }) => phase._stage === stage)
  }

  /** `step`, inside all of the stage's middleware. It does not start once the run has been cancelled. */
  around<C extends { agent: LocalAgent }, R, E>(
    stage: MiddlewareStage<C, R, E>,
    step: MiddlewareNext<C, R, E>,
  ): MiddlewareNext<C, R, E> {
    return (context) => {
      // Read now: slow middleware may call `next` when the agent has gone on to another run.
      const { cancelSignal } = context.agent
      return this.#nest(stage, (inner) => {
        if (cancelSignal.aborted) throw new CancelledError()
        return step(inner)
      })(context)
    }
  }

  #nest<C, R, E>(stage: MiddlewareStage<C, R, E>, step: MiddlewareNext<C, R, E>): MiddlewareNext<C, R, E> {
    return [...this.#entries]
      .filter(({ phase }) => phase._stage === stage)
      .sort((first, second) => NESTING.indexOf(first.phase._phase) - NESTING.indexOf(second.phase._phase))
      .reduceRight(
        (next, { wrapper }) =>
          (context) =>
            (wrapper as MiddlewareHandler<C, R, E>)(context, next),
        step,
      )
  }
}

function toWrapper({ _phase: kind, _stage: stage }: Phase, handler: (...args: never[]) => unknown): Wrapper {
  const call = handler as (...args: unknown[]) => unknown
  const checked = (returned: unknown) => {
    if (isObject(returned)) return returned
    const wanted = kind === 'input' ? 'the context' : '{ result }'
    throw new TypeError(`Middleware on ${stage.name} must return ${wanted}, but returned ${describe(returned)}`)
  }
  return async function* (context, next) {
    if (kind === 'input') return yield* next(checked(await call(context)))
    return checked(kind === 'output' ? await call(yield* next(context)) : yield* (handler as Wrapper)(context, next))
  }
}
