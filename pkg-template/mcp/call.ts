// One call of a server's tool. It is sent at most once, since only the server knows whether it ran.

import { toError } from '../base/errors.js'
import { warnOnce } from '../base/logging.js'
import type { JSONValue } from '../content/json.js'
import { Clock, type Limit } from './clock.js'
import type { TasksConfig } from './config.js'
import type { Connection, Send } from './connection.js'
import { faultOf, type McpFault } from './fault.js'
import { ANYTHING, isSessionless, type SdkClient, type ToolListing } from './sdk.js'
import type { McpProgress } from './tool.js'

export interface Call {
  listing: ToolListing
  input: object
  signal: AbortSignal | undefined
  limit: Limit
  onProgress: ((progress: McpProgress) => void) | undefined
  tasks: Required<TasksConfig> | undefined
}

const UNANSWERED: McpFault[] = ['silent', 'unreachable', 'closed', 'serverFailed', 'unreadable']

export async function callOnce(connection: Connection, call: Call): Promise<JSONValue> {
  const { listing, signal, limit, tasks } = call
  const { calls, secrets } = connection
  // A server that is busy with another call may answer nothing until that is done.
  const checked = connection.ask(checkServer, signal, calls.size > 0 ? limit : undefined)
  const client = await checked.catch((error) => {
    throw signal?.aborted ? error : new Error(`The call was not sent. ${toError(error).message}`, { cause: error })
  })
  connection.listen(client, true)

  const { transport } = client
  const task = tasks && offersTask(client, listing) ? tasks : undefined
  const clock = new Clock(task ? { ms: task.pollTimeout, option: 'tasksConfig.pollTimeout' } : limit)
  function onprogress({ progress, total, message }: McpProgress) {
    if (!task) clock.restart()
    const report = { progress, ...(total !== undefined && { total }), ...(message !== undefined && { message }) }
    call.onProgress?.(secrets.redact(report))
  }
  calls.add(clock)
  try {
    const request = (options: object) =>
      task
        ? runTask(client, call, { ...options, onprogress, timeout: task.ttl, task: {} })
        : runPlainly(client, call, { ...options, onprogress })
    const result = await clock.run(request, signal)
    return (result as { isError?: boolean } | null)?.isError ? secrets.redact(result) : secrets.redactKnown(result)
  } catch (thrown) {
    signal?.throwIfAborted()
    const fault = faultOf(thrown, transport, client.transport === transport)
    const cause = connection.explain(thrown, fault, transport)
    if (thrown instanceof LostTask || UNANSWERED.includes(fault)) {
      const answer = fault === 'unreadable' ? 'no answer that can be read' : 'no answer'
      throw new Error(`The call got ${answer}, so whether the tool ran is unknown. ${cause.message}`, { cause })
    }
    if (fault !== 'sessionEnded') throw cause
    // A gateway may answer the next ping itself.
    connection.retire(transport)
    throw new Error(`The tool did not run. ${cause.message}`, { cause })
  } finally {
    calls.delete(clock)
  }
}

/** Finds out that a server is down, or has forgotten the session, while there is nothing to lose. */
async function checkServer(client: SdkClient, send: Send): Promise<SdkClient> {
  const { transport } = client
  const isNewer = isSessionless(transport?.protocolVersion)
  if (!isNewer && transport?.sessionId === undefined) return client
  // The SDK's own `ping` refuses any answer but an empty one.
  const check = async (options: object) =>
    isNewer ? client.discover?.(options) : client.request({ method: 'ping' }, ANYTHING, options)
  await send(check).catch((error) => {
    // Even an error shows that it is there.
    if (faultOf(error, transport, client.transport === transport) !== 'answered') throw error
  })
  return client
}

function runPlainly(client: SdkClient, { listing, input }: Call, options: object): Promise<JSONValue> {
  const { name, inputSchema } = listing
  const params = { name, arguments: input }
  if (!client.discover) return client.callTool(params, undefined, options)
  // In the newer protocol a server logs only when asked to.
  const logs = isSessionless(client.transport?.protocolVersion) && {
    _meta: { 'io.modelcontextprotocol/logLevel': 'debug' },
  }
  // With the definition at hand, version 2 never lists the tools and sends the call again.
  return client.callTool({ ...params, ...logs }, { ...options, toolDefinition: { name, inputSchema } })
}

function offersTask(client: SdkClient, { execution }: ToolListing): boolean {
  if (!client.experimental) warnOnce('McpClient: "tasksConfig" has no effect with version 2 of the MCP SDK.')
  const isOffered = execution?.taskSupport === 'required' || execution?.taskSupport === 'optional'
  return isOffered && !!client.experimental && !!client.getServerCapabilities()?.tasks
}

/** A task that may still be running. */
class LostTask extends Error {}

async function runTask(client: SdkClient, { listing, input }: Call, options: object): Promise<JSONValue> {
  const params = { name: listing.name, arguments: input }
  const updates = client.experimental.tasks.callToolStream(params, undefined, options)
  let hasEnded = false
  for await (const { type, task, result, error } of updates) {
    if (type === 'result') return result ?? null
    // The SDK gives a network failure here as it gives a server's error, so only the task's status is proof.
    if (error) throw hasEnded ? error : new LostTask(error.message, { cause: error })
    hasEnded = ['completed', 'failed', 'cancelled'].includes(task?.status ?? '')
  }
  return null
}
