/** How the base64 of each photo starts, which the server counts: a PNG's signature, and a zero. */
export const PHOTO_MARK = 'iVBORw0KGgoA'

/** Random bytes after the header of a PNG with no size. */
export function photo(length) {
  const bytes = new Uint8Array(length)
  for (let at = 32; at < length; at += 65_536) crypto.getRandomValues(bytes.subarray(at, at + 65_536))
  bytes.set(Uint8Array.fromBase64(PHOTO_MARK))
  return bytes
}
