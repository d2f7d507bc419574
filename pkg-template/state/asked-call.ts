// The tool call that an interrupt asks about.

import type { ToolUseBlock } from '../content/blocks.js'
import { copyJson, isSameJson } from '../content/json.js'
import { type AskedCall, Interrupt } from './interrupt.js'
import { type ToolTurn, toolCalls } from './tool-turn.js'

/** What this needs of a `RunCheckpoint`. */
export interface Held {
  turn: ToolTurn | undefined
  interrupts: Map<string, Interrupt>
  children: Map<string, { state?: { note?: unknown } | undefined }>
}

/** The id of an interrupt that one call raised starts with one of these, the call's id and a colon. */
const PLACES = ['hook:beforeToolCall', 'tool', 'middleware:executeTool']

/** The reply's call that raised it, itself or through a child. Ids may hold colons, so the longest that fits is the one. */
export function raiserOf({ id }: Interrupt, { turn }: Held): ToolUseBlock | undefined {
  return (turn ? toolCalls(turn.message) : [])
    .filter(({ toolUseId }) => PLACES.some((place) => id.startsWith(`${place}:${toolUseId}:`)))
    .sort((first, second) => second.toolUseId.length - first.toolUseId.length)[0]
}

export function interruptsOf(toolUseId: string | undefined, held: Held): Interrupt[] {
  return [...held.interrupts.values()].filter((each) => raiserOf(each, held)?.toolUseId === toolUseId)
}

/** Undefined if it is about a whole turn. */
export function askedCall(interrupt: Interrupt, held: Held): AskedCall | undefined {
  const raiser = raiserOf(interrupt, held)
  const record = raiser && held.children.get(raiser.toolUseId)
  // A record with a `CallNote` is the tool's own.
  const isChilds = record && !record.state?.note && interrupt.id.startsWith('tool:')
  return interrupt.belay?.call ?? (isChilds ? undefined : raiser)
}

/** Keeps the call that is asked about, if hooks have made it another than the reply's. */
export function noteCall(interrupts: Interrupt[], { name, input }: AskedCall, held: Held): void {
  for (const interrupt of interrupts) {
    const known = askedCall(interrupt, held)
    if (known?.via) known.via.unshift(name)
    else if (known && !isSameCall(known, { name, input })) interrupt.belay = { call: { name, input: copyJson(input) } }
  }
}

/** A child's open interrupt as its parent asks it. `noteCall` then adds the child's tool to `via`. */
export function forParent(interrupt: Interrupt, id: string): Interrupt {
  const { toolName: name, input = null, belay } = interrupt
  const call = name && { name, input, via: [...(belay?.call?.via ?? [])] }
  return new Interrupt({ ...interrupt, id, ...(call && { belay: { call } }) })
}

export function isSameCall(first: AskedCall, second: AskedCall): boolean {
  return first.name === second.name && isSameJson(first.input, second.input)
}

/** Gives it `toolName` and `input`. They are not enumerable, so that its JSON stays that of Strands. */
export function withCall(interrupt: Interrupt, held: Held): Interrupt {
  const call = !interrupt.toolName && askedCall(interrupt, held)
  if (!call) return interrupt
  return Object.defineProperties(interrupt, { toolName: { value: call.name }, input: { value: copyJson(call.input) } })
}
