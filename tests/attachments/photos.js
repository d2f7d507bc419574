// Makes pictures, attaches them, and says what came out. It runs in a page and in a worker.
import '../../pkg/entries/index.js'
import { imageUrl } from '../../pkg/ui/files/image-url.js'
import { toBlocks } from '../../pkg/ui/files/to-blocks.js'

/** Red at the top left, and blue elsewhere. With `clear`, the bottom right is transparent; `noise` defeats compression. */
async function paint({ width, height, type = 'image/jpeg', clear, noise }) {
  const canvas = new OffscreenCanvas(width, height)
  const context = canvas.getContext('2d')
  context.fillStyle = 'blue'
  context.fillRect(0, 0, width, height)
  if (noise) {
    const image = context.createImageData(width, height)
    let state = 1
    const pixels = new Uint32Array(image.data.buffer)
    for (let n = 0; n < pixels.length; n++) {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0
      pixels[n] = 0xff000000 | (state >>> 8)
    }
    context.putImageData(image, 0, 0)
  }
  context.fillStyle = 'red'
  context.fillRect(0, 0, width / 4, height / 4)
  if (clear) context.clearRect(width * 0.75, height * 0.75, width, height)
  return canvas.convertToBlob({ type })
}

/** A JPEG's segment with an EXIF orientation, in the byte order of an iPhone or of most others. */
function exif(orientation, isLittleEndian) {
  const view = new DataView(new ArrayBuffer(36))
  new Uint8Array(view.buffer).set([
    0xff,
    0xe1,
    0,
    34,
    ...new TextEncoder().encode(`Exif\0\0${isLittleEndian ? 'II' : 'MM'}`),
  ])
  for (const [at, short] of [
    [12, 42],
    [18, 1],
    [20, 0x112],
    [22, 3],
    [28, orientation],
  ])
    view.setUint16(at, short, isLittleEndian)
  for (const [at, long] of [
    [14, 8],
    [24, 1],
  ])
    view.setUint32(at, long, isLittleEndian)
  return view
}

export async function attach({ name = 'IMG_1.JPG', base64, orientation, isLittleEndian, cutAt, ...picture }) {
  const blob = base64 ? await (await fetch(`data:;base64,${base64}`)).blob() : await paint(picture)
  const parts = orientation
    ? [blob.slice(0, 2), exif(orientation, isLittleEndian), blob.slice(2)]
    : [blob.slice(0, cutAt)]
  const file = new File(parts, name)
  const [block] = await toBlocks([file]).catch((error) => [error])
  if (block instanceof Error) return { error: block.message }

  const { bytes } = block.source
  const given = new Uint8Array(await file.arrayBuffer())
  const bitmap = await createImageBitmap(await (await fetch(imageUrl(block))).blob())
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext('2d')
  context.drawImage(bitmap, 0, 0)
  const CORNERS = {
    'top left': [0.1, 0.1],
    'top right': [0.9, 0.1],
    'bottom left': [0.1, 0.9],
    'bottom right': [0.9, 0.9],
  }
  const corner = (matches) =>
    Object.keys(CORNERS).find((name) =>
      matches(context.getImageData(CORNERS[name][0] * bitmap.width, CORNERS[name][1] * bitmap.height, 1, 1).data),
    )
  return {
    format: block.format,
    size: [bitmap.width, bitmap.height],
    bytesBefore: given.length,
    bytes: bytes.length,
    isUntouched: bytes.length === given.length && bytes.every((byte, n) => byte === given[n]),
    hasExif: new TextDecoder('latin1').decode(bytes.subarray(0, 4096)).includes('Exif'),
    red: corner(([red, green, blue]) => red > 240 && green + blue < 30),
    clear: corner(([, , , alpha]) => alpha === 0),
  }
}
