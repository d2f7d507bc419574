// OpenTelemetry, reached through the registry that every copy of `@opentelemetry/api` 1.x shares. Nothing is imported,
// so an app without it still bundles, and an app that has registered a provider needs no further set-up.

export type AttributeValue = string | number | boolean | (string | number | boolean | null | undefined)[]
export type Attributes = Record<string, AttributeValue | undefined>

interface Context {
  getValue(key: symbol): unknown
  setValue(key: symbol, value: unknown): Context
  deleteValue(key: symbol): Context
}

interface ApiSpan {
  isRecording(): boolean
  setAttributes(attributes: Attributes): unknown
  addEvent(name: string, attributes: Attributes): unknown
  recordException(error: Error): void
  setStatus(status: { code: number; message?: string }): unknown
  end(): void
}

interface Registry {
  trace?: { getTracer(name: string): { startSpan(name: string, options: object, context: Context): ApiSpan } }
  metrics?: {
    getMeter(name: string): {
      createCounter(name: string): { add(value: number, attributes?: Attributes): void }
      createHistogram(name: string, options: object): { record(value: number, attributes?: Attributes): void }
    }
  }
  context?: { active(): Context; with<T>(context: Context, work: () => T): T }
}

/** Strands' name, which dashboards built for it filter on. */
export const SCOPE = 'strands-agents'

const STATUS_OK = 1
const STATUS_ERROR = 2

function registry(): Registry {
  return (globalThis as Record<symbol, Registry>)[Symbol.for('opentelemetry.js.api.1')] ?? {}
}

/** What `ROOT_CONTEXT` is, for pages with no context manager. */
function bareContext(values: Record<symbol, unknown> = {}): Context {
  const setValue = (key: symbol, value?: unknown) => bareContext({ ...values, [key]: value })
  return { getValue: (key) => values[key], setValue, deleteValue: setValue }
}

export class Span {
  readonly #span: ApiSpan
  readonly #context: Context

  private constructor(span: ApiSpan, parent: Context) {
    this.#span = span
    this.#context = parent.setValue(Symbol.for('OpenTelemetry Context Key SPAN'), span)
  }

  /** Gives nothing, and does not call `attributes`, if no tracer provider is registered. */
  static start(name: string, parent: Span | undefined, attributes: () => Attributes): Span | undefined {
    const { trace, context } = registry()
    if (!trace) return undefined
    const within = parent ? parent.#context : (context?.active() ?? bareContext())
    const options = { attributes: defined({ ...attributes(), 'gen_ai.event.start_time': new Date().toISOString() }) }
    return new Span(trace.getTracer(SCOPE).startSpan(name, options, within), within)
  }

  /** `attributes` is called only if the span was sampled. */
  addEvent(name: string, attributes: () => Attributes): void {
    try {
      if (this.#span.isRecording()) this.#span.addEvent(name, defined(attributes()))
    } catch {
      // Content that JSON cannot hold, such as a BigInt in structured output, must not fail the run.
    }
  }

  /** Makes this the parent of the spans that `work` starts. */
  around<T>(work: () => T): T {
    const { context } = registry()
    return context ? context.with(this.#context, work) : work()
  }

  end(attributes: Attributes, error: Error | undefined): void {
    const span = this.#span
    span.setAttributes(
      defined({ ...attributes, 'error.type': error?.name, 'gen_ai.event.end_time': new Date().toISOString() }),
    )
    if (error) span.recordException(error)
    span.setStatus(error ? { code: STATUS_ERROR, message: error.message } : { code: STATUS_OK })
    span.end()
  }
}

export function count(name: string, value: number, attributes?: Attributes): void {
  registry().metrics?.getMeter(SCOPE).createCounter(name).add(value, attributes)
}

export function time(name: string, value: number | undefined, unit: 'ms' | 's', attributes?: Attributes): void {
  if (value !== undefined) registry().metrics?.getMeter(SCOPE).createHistogram(name, { unit }).record(value, attributes)
}

function defined(attributes: Attributes): Attributes {
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined))
}
