import { describe } from '../base/options.js'
import type { LocalAgent } from '../contract/agent.js'
import type { AgentStreamEvent } from '../contract/events.js'
import type { AgentResult } from '../contract/result.js'
import { scopeOf } from '../state/scope.js'
import type { DeepPartial } from './deep-partial.js'
import { OutputSoFar } from './output-so-far.js'

/** The output so far, or none if it was taken back. The last update has the result, and what the schema has parsed. */
export type OutputUpdate<Output> =
  | { readonly done: false; readonly output: DeepPartial<Output> | undefined }
  | { readonly done: true; readonly output: Output | undefined; readonly result: AgentResult<Output> }

/**
 * Runs an agent's stream, and yields its structured output each time that it changes. Leaving the loop stops the run.
 *
 * ```ts
 * for await (const { output } of streamOutput(agent.stream('Plan a trip', { structuredOutputSchema: Trip }))) draw(output)
 * ```
 */
export async function* streamOutput<Output>(
  stream: AsyncGenerator<AgentStreamEvent, AgentResult<Output>, undefined>,
): AsyncGenerator<OutputUpdate<Output>, void, undefined> {
  if (typeof stream?.next !== 'function') {
    throw new TypeError(`streamOutput takes what agent.stream() returns, but got ${describe(stream)}`)
  }
  const soFar = new OutputSoFar()
  let agent: LocalAgent | undefined
  let output: DeepPartial<Output> | undefined
  try {
    for (;;) {
      const { done, value } = await stream.next()
      if (done) return yield { done, output: value.structuredOutput, result: value }
      if (!agent) {
        agent = value.agent
        scopeOf(agent).watchers++
      }
      if (value.agent !== agent || value.type === 'agentResultEvent') continue
      if (!soFar.note(value) || soFar.value === output) continue
      output = soFar.value as typeof output
      yield { done: false, output }
    }
  } catch (error) {
    if (output !== undefined) yield { done: false, output: undefined }
    throw error
  } finally {
    if (agent) scopeOf(agent).watchers--
    await stream.return(undefined as never)
  }
}
