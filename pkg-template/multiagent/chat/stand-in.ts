// Lets the store run a graph or a swarm as it runs an agent, with the same lock, storage, queue and tabs.
import type { Message } from '../../content/message.js'
import type { LocalAgent } from '../../contract/agent.js'
import type { SessionManager } from '../../session/manager.js'
import type { Interrupt } from '../../state/interrupt.js'
import type { RunScope } from '../../state/scope.js'
import type { MultiAgent, MultiAgentInput, MultiAgentInvokeOptions } from '../events.js'
import type { MultiAgentResult } from '../results.js'
import { Cast, type Group } from './cast.js'
import { GraphRecorder } from './recorder.js'
import type { Ensemble, Kit, Stage } from './store-types.js'
import { GraphView } from './view.js'

export interface Runnable extends MultiAgent, Group {
  readonly runScope: RunScope
  readonly sessionManager?: SessionManager | undefined
  readonly isInvoking: boolean
  readonly unfinished: boolean
  readonly pendingInterrupts: Interrupt[]
  initialize(): Promise<void>
  cancel(): void
  resumeStream(options?: MultiAgentInvokeOptions): unknown
}

/** It has only what the store uses of an agent. */
export function standInFor(graph: Runnable, { toolRegistry }: LocalAgent, kit: Kit): object {
  const { runScope, sessionManager: manager } = graph
  let stage: Stage
  const refusal = (action: string, instead: string) => async () => {
    throw new TypeError(`${action}: a graph or a swarm cannot do this. ${instead}`)
  }
  return {
    runScope,
    toolRegistry,
    model: {},
    modelState: { getAll: () => ({}) },
    sessionManager: manager && {
      conversationOf: () => manager.conversationOf(graph),
      storedMessages: async () => undefined,
      saveSnapshot: () => manager.saveSnapshot({ target: graph, isLatest: true }),
      restoreSnapshot: () => manager.restoreSnapshot({ target: graph }),
    },
    /** A graph keeps no history, so the transcript is never out of step with it. */
    get messages() {
      return stage.conversation.transcript.path.flatMap(({ entry }) => (entry.isTaken ? entry.message : []))
    },
    get isInvoking() {
      return graph.isInvoking
    },
    get unfinished() {
      return graph.unfinished
    },
    get pendingInterrupts() {
      return graph.pendingInterrupts
    },
    initialize: () => graph.initialize(),
    cancel: () => graph.cancel(),
    resumeStream: (options: MultiAgentInvokeOptions) => graph.resumeStream(options),
    /** With no input there is nothing to carry on, and to start the task again would repeat its tools. */
    stream: (input: object[], options: MultiAgentInvokeOptions) => input[0] && graph.stream(inputOf(input), options),
    refusals: {
      steer: refusal('steer', 'Use queue() for its next task.'),
      edit: refusal('edit', 'Use send() for a new task.'),
      regenerate: refusal('regenerate', 'Use send() for a new task.'),
    },
    join(given: Stage): Ensemble {
      stage = given
      const cast = new Cast(graph)
      const [recorder, view] = [new GraphRecorder(graph, cast, stage, kit), new GraphView(graph, cast, stage, kit)]
      runScope.followers.add(recorder)
      stage.reader.onSettle = () => recorder.settle()
      return {
        draw: (state) => view.draw(state),
        outcome(thrown) {
          const { result } = recorder
          recorder.result = undefined
          return [thrown?.name === 'AbortError' ? undefined : (thrown ?? failureIn(result)), result as never]
        },
      }
    },
  }
}

/** A person's message as a task, or else the answers as they are. */
function inputOf(input: object[]): MultiAgentInput {
  const { content } = input[0] as Partial<Message>
  if (!content) return input as MultiAgentInput
  return content.length === 1 && content[0]?.type === 'textBlock' ? content[0].text : content
}

/** Questions come first. The failure is still there when they have been answered. */
function failureIn(result: MultiAgentResult | undefined): Error | undefined {
  if (result?.status !== 'FAILED' || result.interrupts) return undefined
  const failed = result.results.find(({ status }) => status === 'FAILED')
  return result.error ?? failed?.error ?? new Error(`The node '${failed?.nodeId}' has failed`)
}
