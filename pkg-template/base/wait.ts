/** Resolves when `work` does, or after `ms`. `work` must not reject. */
export function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms)
    work.then(() => resolve(clearTimeout(timer)))
  })
}
