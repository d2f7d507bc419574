// Keeps the branch that is shown and the agent's history the same, whichever of the two has moved.

import type { Agent } from '../../agent/agent.js'
import { copyJson } from '../../content/json.js'
import { marksOf } from '../../content/marks.js'
import type { Message } from '../../content/message.js'
import { isPinned } from '../../content/message-kinds.js'
import { captureCheckpoint } from '../../session/capture.js'
import { type CheckpointData, RunCheckpoint } from '../../state/checkpoint.js'
import { replaceState } from '../../state/state-store.js'
import type { Conversation } from '../conversation.js'
import { ROOT } from '../transcript/changes.js'
import { diffModelState, historyAt, modelStateAt } from '../transcript/context.js'
import type { Node, Transcript } from '../transcript/transcript.js'

/** Shows the branch that ends at `node`. A run that is paused or cut on the one that is left stays with it. */
export function leaveFor(agent: Agent, conversation: Conversation, node: Node): void {
  const { checkpoint } = agent.runScope
  const { id } = conversation.transcript.leaf.entry
  if (checkpoint.turn || checkpoint.isCut)
    conversation.make({ set: { id, run: copyJson({ ...captureCheckpoint(checkpoint), contexts: {} }) } })
  conversation.make({ leaf: node.entry.id })
}

/** Gives the agent what it held at the end of the branch that is shown. `run` is its checkpoint. */
export function giveBranch(agent: Agent, transcript: Transcript, run: unknown): void {
  // The agent's own objects may have been pinned or shortened since, and its session has them already.
  const own = new Map(agent.messages.map((message) => [message.trackingId, message]))
  const history = historyAt(transcript, transcript.leaf)
  const checkpoint = RunCheckpoint.fromJSON((run ?? {}) as CheckpointData)
  // What child agents remember is not rewound, as `appState` is not.
  for (const [name, context] of agent.runScope.checkpoint.contexts) checkpoint.contexts.set(name, context)
  agent.runScope.checkpoint = checkpoint
  agent.messages.length = 0
  for (const message of history) agent.messages.push(own.get(message.trackingId) ?? message)
  replaceState(agent.modelState, modelStateAt(transcript.leaf))
  for (const { trackingId } of history) agent.runScope.steering.withdraw(trackingId)
}

/** Keeps, as a branch, what this tab could not store before another tab went on without it. */
export function carryOver(from: Transcript, ids: Set<string>, conversation: Conversation): void {
  const { transcript } = conversation
  const { leaf } = transcript
  for (const id of ids) {
    const [entry, queue] = [from.nodes.get(id)?.entry, from.queued.get(id)]
    if (transcript.nodes.has(id) || transcript.holderOf(entry?.message.trackingId ?? id)) continue
    if (queue && !transcript.queued.has(id)) conversation.make({ queue })
    const parent = entry && counterpartOf(from.nodes.get(entry.parent), transcript)
    if (!parent) continue
    const status = entry.status === 'pending' ? 'failed' : entry.status
    // That it had left the queue was not stored either.
    if (transcript.queued.has(id)) conversation.make({ unqueue: id })
    conversation.make({ add: { ...entry, parent: parent.entry.id, status } })
  }
  if (!transcript.isShown(leaf)) conversation.make({ leaf: leaf.entry.id })
}

/** Another tab may have read the same message from the history, and given it an id of its own. */
function counterpartOf(node: Node | undefined, transcript: Transcript): Node | undefined {
  return node && (transcript.nodes.get(node.entry.id) ?? transcript.holderOf(node.entry.message.trackingId))
}

/** Whether a branch ends on a prompt or on results, and so lacks its reply. */
function endsAsking({ entry }: Node): boolean {
  return !!entry.isTaken && (entry.results ?? entry.message).role === 'user'
}

/**
 * Shows the branch that the agent is on. Only a transcript that is open may be ahead of the session, and then the agent
 * is given its branch instead, which this says. `known` counts the messages before those that are new to it.
 */
export function align(
  agent: Agent,
  conversation: Conversation,
  known: number,
  { isRestored, isDurable }: { isRestored: boolean; isDurable: boolean },
): boolean {
  const { transcript } = conversation
  if (isAtLeaf(agent, transcript)) return false
  const { turn, isCut } = agent.runScope.checkpoint
  const hasNews = known < agent.messages.length || (turn && !transcript.holderOf(turn.message.trackingId))
  if (transcript.isOpen && !hasNews && !isRestored) {
    giveBranch(agent, transcript, transcript.leaf.entry.run ?? { cut: isDurable && endsAsking(transcript.lastTaken) })
    return true
  }
  if (known === 0 && !turn && isCopyOfBranch(agent, transcript)) {
    giveBranch(agent, transcript, { cut: isCut })
    return true
  }
  const node = locate(agent, transcript, known) ?? (isRestored ? transcript.nodes.get(ROOT) : undefined)
  // What follows the last entry that the model knows of was seen all the same, and stays.
  if (node && !(transcript.isShown(node) && node.depth >= transcript.lastTaken.depth)) {
    conversation.make({ leaf: node.entry.id })
  }
  return false
}

/** Whether the agent is where the branch ends. A stateful model's history is empty, so its state has to tell. */
function isAtLeaf(agent: Agent, transcript: Transcript): boolean {
  const { leaf, lastTaken } = transcript
  if (historyAt(transcript, leaf).at(-1)?.trackingId !== agent.messages.at(-1)?.trackingId) return false
  const { turn } = agent.runScope.checkpoint
  if (turn) {
    const held = transcript.holderOf(turn.message.trackingId)
    return !held || (transcript.isShown(held) && held.depth > lastTaken.depth)
  }
  return agent.messages.length > 0 || hasStateOf(agent, leaf)
}

/** The entry that the agent is at, if the transcript has it. */
function locate(agent: Agent, transcript: Transcript, known: number): Node | undefined {
  const { messages, runScope } = agent
  const last = messages[known - 1]
  const held = runScope.checkpoint.turn && transcript.holderOf(runScope.checkpoint.turn.message.trackingId)
  if (held) return held
  // A window that has moved on keeps its pinned messages, so they say nothing of where the new ones belong.
  if (last) return known < messages.length && isPinned(last) ? undefined : transcript.holderOf(last.trackingId)
  if (messages.length > 0 || !agent.model.stateful) return undefined
  return [...transcript.nodes.values()].reverse().find((node) => node.entry.modelState && hasStateOf(agent, node))
}

/** Whether the history is the branch's but for its ids, as when it was made from data that has none. */
function isCopyOfBranch({ messages }: Agent, transcript: Transcript): boolean {
  const branch = historyAt(transcript, transcript.leaf)
  return (
    messages.length > 0 &&
    branch.length === messages.length &&
    branch.every((each, at) => wordsOf(each) === wordsOf(messages[at]))
  )
}

/** The person's messages that say something else in the history than in the transcript. */
export function rewordedIn({ messages }: Agent, transcript: Transcript): Message[] {
  return messages.filter((message) => {
    // What a context manager has shortened is still what the person said.
    if (marksOf(message).offloaded) return false
    const known = message.role === 'user' && transcript.holderOf(message.trackingId)?.entry.message
    return known && known !== message && known.trackingId === message.trackingId && wordsOf(known) !== wordsOf(message)
  })
}

function wordsOf(message: Message | undefined): string {
  return String(message?.content.map((block) => (block.type === 'textBlock' ? block.text : block.type)))
}

function hasStateOf(agent: Agent, node: Node): boolean {
  return !diffModelState(modelStateAt(node), agent.modelState.getAll())
}
