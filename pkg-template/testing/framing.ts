// Just enough of the providers' formats to break a reply between two events.
import { decodeBase64 } from '../base/base64.js'
import { bytesOf } from './body.js'

export interface Framing {
  /** The length of the first event, if enough of it is there to tell. */
  lengthOfFirst(bytes: Uint8Array): number | undefined
  errorEvent(): Uint8Array
  damagedEvent(): Uint8Array
}

const ERROR = '{"type":"error","error":{"type":"server_error","message":"A simulated fault."}}'

/** An AWS frame with no payload, whose headers make it a `modelStreamErrorException`. */
const EXCEPTION =
  'AAAAVgAAAEZNzgGnDTptZXNzYWdlLXR5cGUHAAlleGNlcHRpb24POmV4Y2VwdGlvbi10eXBlBwAZbW9kZWxTdHJlYW1FcnJvckV4Y2VwdGlvbiwRxzg='

/** What marks a reply as whole in Bedrock and Anthropic, in Chat Completions and Gemini, and in Responses. */
const PROOF = /message_?stop|"finish_?reason": ?"\w|"response\.(completed|incomplete)"/i

const serverSentEvents: Framing = {
  lengthOfFirst(bytes) {
    const blankLine = /\r?\n\r?\n/.exec(charactersOf(bytes))
    return blankLine ? blankLine.index + blankLine[0].length : undefined
  },
  errorEvent: () => bytesOf(`event: error\ndata: ${ERROR}\n\n`),
  damagedEvent: () => bytesOf('data: {"damaged\n\n'),
}

const awsEventStream: Framing = {
  lengthOfFirst: (bytes) => (bytes.length < 4 ? undefined : new DataView(bytes.buffer, bytes.byteOffset).getUint32(0)),
  errorEvent: () => decodeBase64(EXCEPTION),
  damagedEvent: () => decodeBase64(EXCEPTION).fill(0, -4),
}

/** A reply that is not streamed is all one last event. */
const oneBody: Framing = {
  lengthOfFirst: () => undefined,
  errorEvent: () => bytesOf(ERROR),
  damagedEvent: () => bytesOf('{"damaged'),
}

export function framingOf(response: Response): Framing {
  const type = response.headers.get('content-type')?.toLowerCase() ?? ''
  if (type.includes('amazon.eventstream')) return awsEventStream
  return type.includes('json') ? oneBody : serverSentEvents
}

/** Each event as soon as it is whole. What is left at the end is not given. */
export async function* eventsOf(chunks: AsyncIterable<Uint8Array>, framing: Framing): AsyncGenerator<Uint8Array> {
  let held = new Uint8Array()
  for await (const chunk of chunks) {
    const joined = new Uint8Array(held.length + chunk.length)
    joined.set(held)
    joined.set(chunk, held.length)
    held = joined
    for (
      let length = framing.lengthOfFirst(held);
      length && length <= held.length;
      length = framing.lengthOfFirst(held)
    ) {
      yield held.slice(0, length)
      held = held.subarray(length)
    }
  }
}

export function provesWhole(event: Uint8Array): boolean {
  return PROOF.test(charactersOf(event))
}

/** One for each byte, so that an index into either is one into both. */
function charactersOf(bytes: Uint8Array): string {
  return new TextDecoder('latin1').decode(bytes)
}
