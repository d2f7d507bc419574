import { isObject } from '../base/options.js'
import type { JSONValue } from '../content/json.js'
import type { ModelStreamEvent, ToolUseDraftDelta, ToolUseStart } from '../models/stream-events.js'
import { isOutputCall } from '../tools/output-tool.js'
import { PartialJson } from './partial-json.js'

/** A tool call whose input the model is still writing. */
export class ArrivingCall {
  readonly toolUseId: string
  readonly name: string
  readonly isOutput: boolean
  /** Whether enough has come to pay for reading `input`. Only for a reader that has no frames to pace it. */
  isWorthReading = false
  readonly #json: PartialJson
  readonly #wrapper: string | undefined

  constructor(first: Omit<ToolUseStart, 'type'> & Pick<ToolUseDraftDelta, 'wrapper' | 'hasNulls'>) {
    this.toolUseId = first.toolUseId
    this.name = first.name
    this.isOutput = isOutputCall(first)
    this.#json = new PartialJson(first.hasNulls)
    this.#wrapper = first.wrapper
  }

  /** The input so far. It is parsed when it is read. */
  get input(): JSONValue | undefined {
    return unwrap(this.#json.value, this.#wrapper)
  }

  push(piece: string): void {
    this.isWorthReading = this.#json.push(piece)
  }
}

/** The tool calls of one attempt, from its events. */
export class ArrivingCalls {
  readonly #drafted = new Map<string, ArrivingCall>()
  /** The call that the open block adds to. */
  #open: ArrivingCall | undefined

  /** Gives the call that the event begins or adds to. */
  note(event: ModelStreamEvent): ArrivingCall | undefined {
    if (event.type === 'modelContentBlockStartEvent') {
      const { start } = event
      // The block of a call that was drafted only says it all again.
      const drafted = start && this.#drafted.get(start.toolUseId)
      this.#open = start && !drafted ? new ArrivingCall(start) : undefined
      return drafted ?? this.#open
    }
    if (event.type !== 'modelContentBlockDeltaEvent') return undefined
    const { delta } = event
    let call = this.#open
    if (delta.type === 'toolUseDraftDelta') {
      call = this.#drafted.get(delta.toolUseId) ?? new ArrivingCall(delta)
      this.#drafted.set(delta.toolUseId, call)
    } else if (delta.type !== 'toolUseInputDelta') return undefined
    call?.push(delta.input)
    return call
  }
}

/** What is under `key`, if there is one. A model may leave a wrapper out, but an empty object is the start of one. */
export function unwrap(value: JSONValue | undefined, key: string | undefined): JSONValue | undefined {
  return key && isObject(value) && (key in value || !Object.keys(value).length) ? (value[key] as JSONValue) : value
}
