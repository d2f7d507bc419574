// What each agent offers to the browser, so that it does not take its own tools back from the page.

import type { LocalAgent } from '../contract/agent.js'

const offers = /* @__PURE__ */ new WeakMap<LocalAgent, Set<string[]>>()

/** Holds until the signal aborts. */
export function noteOffer(agent: LocalAgent, names: string[], withdrawn: AbortSignal): void {
  const own = offers.get(agent) ?? new Set()
  offers.set(agent, own.add(names))
  withdrawn.addEventListener('abort', () => own.delete(names))
}

export function isOffered(agent: LocalAgent, name: string): boolean {
  return [...(offers.get(agent) ?? [])].some((names) => names.includes(name))
}
