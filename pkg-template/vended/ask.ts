import { Agent } from '../agent/agent.js'
import type { SystemPrompt } from '../content/message.js'
import type { InvokeArgs, LocalAgent } from '../contract/agent.js'
import type { AgentResult } from '../contract/result.js'
import type { StandardSchema } from '../contract/schema.js'
import { NullConversationManager } from '../conversation/manager.js'
import type { Model } from '../models/model.js'
import { BorrowedRetryStrategy } from '../retry/borrowed-strategy.js'

interface Question<Output> {
  /** Names the call in traces. */
  name: string
  model: Model
  systemPrompt: SystemPrompt
  input: InvokeArgs
  schema?: StandardSchema<unknown, Output>
  cancelSignal: AbortSignal | undefined
}

/** Room for one reply in prose and one that fails the schema. */
const MAX_TURNS = 3

/** Asks a model on `employer`'s behalf: with its retry strategies, and counted in its usage. */
export async function ask<Output>(
  employer: LocalAgent | undefined,
  { name, model, systemPrompt, input, schema, cancelSignal }: Question<Output>,
): Promise<AgentResult<Output>> {
  const borrowed =
    employer instanceof Agent ? employer.ownRetryStrategies.map((each) => new BorrowedRetryStrategy(each)) : undefined
  const helper = new Agent({
    name,
    model,
    systemPrompt,
    ...(borrowed && { retryStrategy: borrowed }),
    ...(!model.stateful && { conversationManager: new NullConversationManager() }),
  })
  if (employer?.runScope) helper.runScope.followers.workFor(employer.runScope.followers)
  try {
    return await helper.invoke<Output>(input, {
      limits: { turns: MAX_TURNS },
      ...(schema && { structuredOutputSchema: schema }),
      ...(cancelSignal && { cancelSignal }),
    })
  } finally {
    for (const strategy of borrowed ?? []) strategy.end()
  }
}
