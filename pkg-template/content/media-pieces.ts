// Media as base64, encoded once and kept for as long as its bytes are.

import { encodeBase64 } from '../base/base64.js'

/** Small enough to encode without holding up the page, and a multiple of three, so that the pieces can be joined. */
const PIECE_BYTES = 3 << 18

interface Piece {
  checksum: number
  text?: string
  blob?: Blob
}

const encoded = new WeakMap<Uint8Array, Piece[]>()

/** The base64 of a part of `bytes`, or `undefined` past their end. A part that has changed is encoded again. */
export function encodedPiece(bytes: Uint8Array, nth: number, asBlob: boolean): string | Blob | undefined {
  const part = bytes.subarray(nth * PIECE_BYTES, (nth + 1) * PIECE_BYTES)
  if (part.length === 0) return undefined
  const pieces = piecesOf(bytes)
  const checksum = checksumOf(part)
  if (pieces[nth]?.checksum !== checksum) pieces[nth] = { checksum }
  const piece = pieces[nth]
  if (asBlob) piece.blob ??= new Blob([encodeBase64(part)])
  else piece.text ??= encodeBase64(part)
  return asBlob ? piece.blob : piece.text
}

/** A copy that shares what has been encoded. The checksums keep a change to one from showing in the other. */
export function copyBytes(bytes: Uint8Array): Uint8Array {
  const copy = new Uint8Array(bytes)
  encoded.set(copy, piecesOf(bytes))
  return copy
}

function piecesOf(bytes: Uint8Array): Piece[] {
  const pieces = encoded.get(bytes) ?? []
  encoded.set(bytes, pieces)
  return pieces
}

/** Each step can be undone, so no change within one word goes unseen. Reading is many times quicker than encoding. */
function checksumOf(bytes: Uint8Array): number {
  const { length } = bytes
  const view = new DataView(bytes.buffer, bytes.byteOffset, length)
  let sum = length
  let at = 0
  for (; at + 4 <= length; at += 4) sum = mix(sum ^ view.getInt32(at, true))
  for (; at < length; at++) sum = mix(sum ^ view.getUint8(at))
  return sum
}

function mix(word: number): number {
  const product = Math.imul(word, 0x2c1b3c6d)
  return product ^ (product >>> 15)
}
