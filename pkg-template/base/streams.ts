/** Runs a generator to its end, and gives what it returns. */
export async function drain<Result>(steps: AsyncIterator<unknown, Result>): Promise<Result> {
  for (;;) {
    const step = await steps.next()
    if (step.done) return step.value
  }
}

/** As `yield*`, but each value goes through `map` on its way out. */
export async function* mapYields<From, To, Result>(
  steps: AsyncIterator<From, Result>,
  map: (value: From) => To,
): AsyncGenerator<To, Result, undefined> {
  try {
    for (;;) {
      const step = await steps.next()
      if (step.done) return step.value
      yield map(step.value)
    }
  } finally {
    await steps.return?.()
  }
}
