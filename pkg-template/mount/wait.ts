/** Resolves when `start` calls `done`, or after `ms`. */
export function waitAtMost(ms: number, start: (done: () => void) => void): Promise<void> {
  let timer: ReturnType<typeof setTimeout>
  return new Promise<void>((done) => {
    timer = setTimeout(done, ms)
    start(done)
  }).finally(() => clearTimeout(timer))
}
