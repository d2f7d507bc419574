// Between response bodies and generators of their pieces.

/** A body that is made only as it is read, and that an abort breaks as it does a real one. */
export function bodyFrom(
  pieces: AsyncIterator<Uint8Array>,
  signal: AbortSignal | null | undefined,
  onEnd?: () => void,
): ReadableStream<Uint8Array> {
  let body: ReadableStreamDefaultController<Uint8Array>
  const end = () => {
    signal?.removeEventListener('abort', abort)
    onEnd?.()
  }
  const fail = (reason: unknown) => {
    body.error(reason)
    end()
  }
  const abort = () => fail(signal?.reason)
  const deliver = (piece: IteratorResult<Uint8Array>) => {
    if (!piece.done) return body.enqueue(piece.value)
    body.close()
    end()
  }
  const start = (controller: typeof body) => {
    body = controller
    if (signal?.aborted) abort()
    else signal?.addEventListener('abort', abort)
  }
  // With nothing read ahead, a failure cannot overtake the pieces before it.
  return new ReadableStream({ start, pull: () => pieces.next().then(deliver, fail), cancel: end }, { highWaterMark: 0 })
}

/** Safari cannot iterate over a stream. */
export async function* chunksOf(reader: ReadableStreamDefaultReader<Uint8Array>): AsyncGenerator<Uint8Array> {
  for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value
}

export function bytesOf(text: string): Uint8Array {
  return new TextEncoder().encode(text)
}
