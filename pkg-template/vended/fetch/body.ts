import { toError } from '../../base/errors.js'

/** The whole body, as text. Each error gives the status, so that a request which worked is not sent again. */
export async function readBody(response: Response, maxBytes: number): Promise<string> {
  const answered = `The server answered ${response.status}, but its body`
  const reader = response.body?.getReader()
  const chunks: Uint8Array<ArrayBuffer>[] = []
  for (let size = 0; reader; ) {
    const { done, value } = await reader.read().catch((cause) => {
      throw new Error(`${answered} was cut off: ${toError(cause).message}`, { cause })
    })
    if (done) break
    size += value.length
    if (size > maxBytes) throw new Error(`${answered} is over the limit of ${maxBytes} bytes (maxBytes)`)
    chunks.push(value)
  }
  const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer())
  return decoderFor(bytes, response.headers.get('content-type') ?? '').decode(bytes)
}

/** In a browser's order: a byte order mark, the header, and then a page's own `<meta>`. */
function decoderFor(bytes: Uint8Array, contentType: string): TextDecoder {
  const start = String.fromCharCode(...bytes.subarray(0, 1024))
  const marks = { 'utf-8': '\xef\xbb\xbf', 'utf-16le': '\xff\xfe', 'utf-16be': '\xfe\xff' }
  const marked = Object.entries(marks).find(([, mark]) => start.startsWith(mark))?.[0]
  const meta = /html/i.test(contentType) ? start.match(/<meta[^>]*>/gi) : []
  try {
    return new TextDecoder(marked ?? /charset\s*=\s*["']?([\w-]+)/i.exec(`${contentType} ${meta}`)?.[1])
  } catch {
    // The label is none that the platform knows.
    return new TextDecoder()
  }
}
