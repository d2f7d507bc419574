// Content as Rust reads it: JSON text, with the bytes of media left behind in JavaScript.

import { encodeBase64 } from '../base/base64.js'
import type * as wasm from '../wasm/belay.js'
import { copyBytes, encodedPiece } from './media-pieces.js'

/** A message or a block, as far as the search for media reads it. Users may have put anything in its place. */
interface Item {
  type?: string
  toolUseId?: string
  status?: string
  content?: object[]
  source?: { type: string; bytes?: unknown }
  toJSON?(): unknown
}

/** Messages or blocks. In `json`, each medium's `bytes` is their number, and Rust knows it by its place among those. */
export class WrittenHistory implements wasm.WrittenHistory {
  readonly json: string
  readonly #media: Uint8Array[] = []

  constructor(items: readonly object[]) {
    const hold = (bytes: Uint8Array) => {
      this.#media.push(bytes)
      return bytes.length
    }
    // Engines are far quicker on plain data than on objects with a `toJSON`.
    this.json = JSON.stringify(items.map((item) => jsonForm(item, hold)))
  }

  get mediaCount(): number {
    return this.#media.length
  }

  /** About the length that `json` would have with the media in it. */
  get size(): number {
    return this.#media.reduce((size, { length }) => size + Math.ceil(length / 3) * 4, this.json.length)
  }

  addedTo({ json: earlier }: wasm.WrittenHistory): string | undefined {
    const { json } = this
    if (json === earlier) return '[]'
    const hasGrown = json[earlier.length - 1] === ',' && json.slice(0, earlier.length - 1) === earlier.slice(0, -1)
    return hasGrown ? `[${json.slice(earlier.length)}` : undefined
  }

  read(index: number, start: number, end: number): string {
    return encodeBase64(this.#bytes(index).subarray(start, end))
  }

  piece(index: number, nth: number, asBlob: boolean): string | Blob | undefined {
    return encodedPiece(this.#bytes(index), nth, asBlob)
  }

  /** All of a medium's base64. */
  base64(index: number): string {
    let text = ''
    for (let nth = 0; ; nth++) {
      const piece = this.piece(index, nth, false)
      if (!piece) return text
      text += piece
    }
  }

  /** Neither way copies the pieces. */
  async join(pieces: unknown[], asBlob: boolean): Promise<string | Blob | undefined> {
    if (!asBlob) return pieces.reduce<string>((text, piece) => text + piece, '')
    const blob = new Blob(pieces as BlobPart[])
    // A browser with no room for a blob says so only when it is read, and `fetch` would blame the network.
    const end = blob.slice(-1).text()
    return end.then(
      () => blob,
      () => undefined,
    )
  }

  #bytes(index: number): Uint8Array {
    return this.#media[index] as Uint8Array
  }
}

/** What `toJSON` gives, but with whatever `write` makes of each medium's bytes. */
export function jsonForm(item: Item, write: (bytes: Uint8Array) => unknown): unknown {
  if (!hasBytes(item)) return item?.toJSON?.() ?? item
  const { type = '', toolUseId, status, source } = item
  const content = childrenOf(item)?.map((child) => jsonForm(child, write))
  if (type === 'message') return { ...item, content }
  const data = content ? { toolUseId, status, content } : { ...item, source: { bytes: write(source?.bytes as never) } }
  return { [type.slice(0, -'Block'.length)]: data }
}

/** Gives the media in `copy` the bytes of those in the same places in `item`. */
export function copyMedia(item: Item, copy: Item): void {
  if (!hasBytes(item)) return
  if (copy.source) copy.source.bytes = copyBytes(item.source?.bytes as never)
  for (const [index, child] of copy.content?.entries() ?? []) copyMedia(item.content?.[index] as Item, child)
}

function hasBytes(item: Item): boolean {
  return childrenOf(item)?.some(hasBytes) ?? item?.source?.bytes instanceof Uint8Array
}

function childrenOf(item: Item): Item[] | undefined {
  return item?.type === 'message' || item?.type === 'toolResultBlock' ? item.content : undefined
}
