import type { Agent } from '../agent/agent.js'
import { waitAtMost } from '../base/wait.js'
import type { Sync } from './sync.js'

/** How long the agent may take to start before the stored messages are drawn without it. */
const SLOW_START_MS = 100

/** The session is restored after the plugins have started, so one that fails or hangs would hide the chat. */
export async function startAgent(agent: Agent, sync: Sync): Promise<void> {
  let drawn: Promise<void> | undefined
  // Starting reports what is wrong with the storage.
  const draw = () => (drawn ??= sync.draw().catch(() => {}))
  const timer = setTimeout(draw, SLOW_START_MS)
  try {
    await agent.initialize()
  } catch (error) {
    // The chat comes with the error, unless the storage is slow too.
    await waitAtMost(SLOW_START_MS, draw())
    throw error
  } finally {
    clearTimeout(timer)
  }
}
