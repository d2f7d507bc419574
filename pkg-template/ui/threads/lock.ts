/** The last in line for each lock, in a runtime that has no tabs. */
const lastInLine = /* @__PURE__ */ new Map<string, Promise<unknown>>()

/** Waits for a lock, and holds it during `work`. The browser releases it if the tab closes or crashes. */
export function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  if (globalThis.isSecureContext) return navigator.locks.request(name, work) as Promise<T>
  const done = Promise.resolve(lastInLine.get(name)).then(work)
  const leave = () => lastInLine.get(name) === left && lastInLine.delete(name)
  const left: Promise<unknown> = done.then(leave, leave)
  lastInLine.set(name, left)
  return done
}
