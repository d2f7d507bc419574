import type { AttachmentPlan } from '../../wasm/belay.js'

// The lowest of the providers' limits: Anthropic's in a conversation with many pictures, and Bedrock's.
const MOST_PIXELS_A_SIDE = 2000
const MOST_BYTES = 3_750_000

/** The picture as every provider takes it, and its format. One that is so already is left as it is. */
export async function fitPicture(file: Blob, { format, isTurned }: AttachmentPlan): Promise<[Blob, string]> {
  const mayStay = format && !isTurned && file.size <= MOST_BYTES
  // Node has no decoder.
  if (mayStay && !globalThis.createImageBitmap) return [file, format]
  // This turns it upright.
  const bitmap = await createImageBitmap(file)
  try {
    const room = MOST_PIXELS_A_SIDE / Math.max(bitmap.width, bitmap.height)
    if (mayStay && room >= 1) return [file, format]
    for (let scale = Math.min(room, 1); ; scale *= 0.75) {
      const drawn = await draw(bitmap, scale)
      if (drawn.size <= MOST_BYTES) return [drawn, drawn.type.slice('image/'.length)]
    }
  } finally {
    bitmap.close()
  }
}

/** As a JPEG, unless that would lose transparency. */
function draw(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const width = Math.round(bitmap.width * scale) || 1
  const height = Math.round(bitmap.height * scale) || 1
  const canvas = new OffscreenCanvas(width, height)
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D
  context.imageSmoothingQuality = 'high'
  context.drawImage(bitmap, 0, 0, width, height)
  const { data } = context.getImageData(0, 0, width, height)
  let alpha = 3
  while (data[alpha] === 255) alpha += 4
  return canvas.convertToBlob({ type: alpha < data.length ? 'image/png' : 'image/jpeg', quality: 0.85 })
}
