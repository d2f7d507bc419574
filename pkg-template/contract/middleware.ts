/** Runs the rest of the chain. */
export type MiddlewareNext<TContext, TResult, TEvent> = (
  context: TContext,
) => AsyncGenerator<TEvent, TResult, undefined>

/** Wraps a step. It may change the context, filter the events, change the result, or not call `next` at all. */
export type MiddlewareHandler<TContext, TResult, TEvent> = (
  context: TContext,
  next: MiddlewareNext<TContext, TResult, TEvent>,
) => AsyncGenerator<TEvent, TResult, undefined>

export type MiddlewareInputHandler<TContext> = (context: TContext) => TContext | Promise<TContext>
export type MiddlewareOutputHandler<TResult> = (result: TResult) => TResult | Promise<TResult>

export type PhaseKind = 'input' | 'output' | 'wrap'

export interface MiddlewarePhase<Kind extends PhaseKind, TContext, TResult, TEvent> {
  readonly _phase: Kind
  readonly _stage: MiddlewareStage<TContext, TResult, TEvent>
}

/** A step of the loop that middleware can wrap. Passing the stage itself means its `Wrap` phase. */
export interface MiddlewareStage<TContext, TResult, TEvent> {
  readonly name: string
  /** Never set: it is here for type inference. */
  readonly _types?: { context: TContext; event: TEvent; result: TResult }
  /** Changes the context. These run first. */
  readonly Input: MiddlewarePhase<'input', TContext, TResult, TEvent>
  /** Changes the result, after every wrapper has. */
  readonly Output: MiddlewarePhase<'output', TContext, TResult, TEvent>
  readonly Wrap: MiddlewarePhase<'wrap', TContext, TResult, TEvent>
}

export type MiddlewareHandlerOf<S> =
  S extends MiddlewareStage<infer C, infer R, infer E> ? MiddlewareHandler<C, R, E> : never
export type MiddlewareNextOf<S> = S extends MiddlewareStage<infer C, infer R, infer E> ? MiddlewareNext<C, R, E> : never

/** Adds middleware, and returns a function that removes it. Within a phase, the first added is the outermost. */
export interface AddMiddleware {
  <C, R, E>(phase: MiddlewarePhase<'input', C, R, E>, handler: MiddlewareInputHandler<C>): () => void
  <C, R, E>(phase: MiddlewarePhase<'wrap', C, R, E>, handler: MiddlewareHandler<C, R, E>): () => void
  <C, R, E>(phase: MiddlewarePhase<'output', C, R, E>, handler: MiddlewareOutputHandler<R>): () => void
  <C, R, E>(stage: MiddlewareStage<C, R, E>, handler: MiddlewareHandler<C, R, E>): () => void
}
