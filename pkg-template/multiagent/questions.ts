// The interrupts of a run's nodes. Each belongs to one node, and has an id that no other in the run has.
import { Interrupt, type InterruptData, type InterruptExtras, type InterruptResponse } from '../state/interrupt.js'

interface Extras extends InterruptExtras {
  /** Its id within the node. A hook that asks before the node's call gives none. */
  innerId?: string
}

const gatePrefix = (nodeId: string) => `multiagent-hook:beforeNodeCall:${nodeId}:`
const nodePrefix = (nodeId: string) => `node:${nodeId}:`
const innerIdOf = ({ belay }: Interrupt) => (belay as Extras | undefined)?.innerId

export const gateId = (nodeId: string, name: string): string => gatePrefix(nodeId) + name

/** Whether a hook asked it before the node's call. */
export const isGate = (question: Interrupt): boolean => innerIdOf(question) === undefined

/** The extras are not enumerable, so that the question's JSON is that of Strands. */
export function readQuestion({ belay, ...data }: InterruptData): Interrupt {
  return Object.defineProperty(new Interrupt(data), 'belay', { value: belay, writable: true })
}

export function storedQuestion(question: Interrupt): InterruptData {
  return { ...question, ...(question.belay && { belay: question.belay }) }
}

/** What a node has asked, as its graph or swarm asks it. */
export function fromNode(nodeId: string, asked: Interrupt): InterruptData {
  const { toolName: name, input = null, belay } = asked
  const call = name && { name, input, via: [nodeId, ...(belay?.call?.via ?? [])] }
  return { ...asked, belay: { innerId: asked.id, ...(call && { call }) } as Extras }
}

/** One from a snapshot in Strands' form, which has no extras. */
export function fromSnapshot(nodeId: string, data: InterruptData): InterruptData {
  let innerId = data.id
  while (innerId.startsWith(nodePrefix(nodeId))) innerId = innerId.slice(nodePrefix(nodeId).length)
  return innerId.startsWith(gatePrefix(nodeId)) ? data : { ...data, belay: { innerId } as Extras }
}

/** Two nodes' models may give their calls one id, and one answer must not pass both. */
export function withFreeId(nodeId: string, data: InterruptData, taken: { has(id: string): boolean }): Interrupt {
  let { id } = data
  while (taken.has(id)) id = nodePrefix(nodeId) + id
  return readQuestion({ ...data, id })
}

/** The answers that the node itself is waiting for. */
export function answersForNode(questions: Interrupt[]): InterruptResponse[] {
  return questions.flatMap((question) => {
    const { response, belay } = question
    const interruptId = innerIdOf(question)
    return interruptId === undefined || response === undefined ? [] : { interruptId, response, ...belay?.answer }
  })
}
