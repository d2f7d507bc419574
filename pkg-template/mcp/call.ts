// One call of a server's tool. It is sent at most once, since only the server knows whether it ran.
import { unlessAborted } from '../abort.js'
import type { JSONValue } from '../content/index.js'
import { toError } from '../errors.js'
import type { TasksConfig } from './config.js'
import { type Connection, isNetworkFailure, statusOf } from './connection.js'
import { CONNECTION_CLOSED, type SdkClient } from './sdk.js'

const REQUEST_TIMEOUT = -32001
const METHOD_NOT_FOUND = -32601

/** `signal` must end with the call: the SDK never stops listening to it. */
export async function callOnce(
  connection: Connection,
  call: { name: string; arguments: object },
  signal: AbortSignal,
  task?: Required<TasksConfig>,
): Promise<JSONValue> {
  const client = await unlessAborted(connection.ask(checkSession), signal).catch((error) => {
    throw signal.aborted ? error : new Error(`The call was not sent. ${toError(error).message}`, { cause: error })
  })
  try {
    return await unlessAborted(
      task ? runTask(client, call, signal, task) : client.callTool(call, undefined, { signal }),
      signal,
    )
  } catch (thrown) {
    if (signal.aborted || !mayHaveRun(thrown)) throw signal.aborted ? thrown : connection.explain(thrown)
    const { message } = connection.explain(thrown)
    throw new Error(`The call got no answer, so whether the tool ran is unknown. ${message}`, { cause: thrown })
  }
}

/** A server that has restarted refuses its old sessions. A ping finds that out while there is nothing to lose. */
async function checkSession(client: SdkClient): Promise<SdkClient> {
  if (client.transport?.sessionId === undefined) return client
  await client.ping().catch((error) => {
    if (error?.code !== METHOD_NOT_FOUND) throw error
  })
  return client
}

async function runTask(
  client: SdkClient,
  call: object,
  signal: AbortSignal,
  { ttl, pollTimeout }: Required<TasksConfig>,
) {
  const deadline = Date.now() + pollTimeout
  for await (const { type, result, error } of client.experimental.tasks.callToolStream(call, undefined, {
    signal,
    timeout: ttl,
  })) {
    if (type === 'result') return result ?? null
    if (type === 'error') throw error
    if (Date.now() > deadline) break
  }
  throw Object.assign(new Error(`The task outlasted its pollTimeout of ${pollTimeout} ms.`), { code: REQUEST_TIMEOUT })
}

function mayHaveRun(error: unknown): boolean {
  const { code } = toError(error) as { code?: unknown }
  return (
    code === CONNECTION_CLOSED || code === REQUEST_TIMEOUT || isNetworkFailure(error) || (statusOf(error) ?? 0) >= 500
  )
}
