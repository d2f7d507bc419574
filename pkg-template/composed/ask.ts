import { Agent } from '../agent/agent.js'
import type { Message, SystemPrompt } from '../content/message.js'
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
  /** What comes before the input. */
  messages?: Message[]
  input: InvokeArgs
  schema?: StandardSchema<unknown, Output>
  cancelSignal?: AbortSignal | undefined
  /** It is no part of the employer's run. Only its cost is passed on, so a chat shows none of its retries. */
  isApart?: boolean
}

/** Room for one reply in prose and one that fails the schema. */
const TURNS_WITH_SCHEMA = 3

/** What each model has refused, so that neither agent has to find it out again. */
const REFUSED_KEY = 'belay:refused'

/**
 * Asks a model on `employer`'s behalf: with its retry strategies, and counted in its usage. The call is made by an agent
 * of its own, so that it goes through the one retry loop, on a budget of its own.
 */
export async function ask<Output>(
  employer: LocalAgent | undefined,
  { name, model, systemPrompt, messages = [], input, schema, cancelSignal, isApart }: Question<Output>,
): Promise<AgentResult<Output>> {
  const strategies = employer instanceof Agent ? employer.lent.retryStrategies : []
  const borrowed = strategies.map((strategy) => new BorrowedRetryStrategy(strategy))
  const refused = employer?.modelState?.get(REFUSED_KEY)
  const helper = new Agent({
    name,
    model,
    systemPrompt,
    messages,
    ...(refused && { modelState: { [REFUSED_KEY]: refused } }),
    ...(employer && { retryStrategy: borrowed }),
    ...(!model.stateful && { conversationManager: new NullConversationManager() }),
  })
  const followers = employer?.runScope?.followers
  if (isApart) helper.runScope.followers.add({ spend: (...spent) => followers?.tell('spendApart', ...spent) })
  else if (followers) helper.runScope.followers.workFor(followers)
  try {
    return await helper.invoke<Output>(input, {
      limits: { turns: schema ? TURNS_WITH_SCHEMA : 1 },
      ...(schema && { structuredOutputSchema: schema }),
      ...(cancelSignal && { cancelSignal }),
    })
  } finally {
    for (const strategy of borrowed) strategy.end()
    const learnt = helper.modelState.get(REFUSED_KEY)
    if (learnt && !isApart) employer?.modelState?.set(REFUSED_KEY, learnt)
  }
}
