/** Runs the tools that one reply asks for at the same time. This is the default. */
export class ConcurrentToolExecutor {
  readonly strategy = 'concurrent'
}

/** Runs the tools that one reply asks for one after another, in the model's order. */
export class SequentialToolExecutor {
  readonly strategy = 'sequential'
}
