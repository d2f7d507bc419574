import { encodeBase64 } from '../../base/base64.js'
import type { ImageBlock } from '../../content/media.js'

const urls = /* @__PURE__ */ new WeakMap<Uint8Array, string>()

/**
 * A URL for an `<img>`, unless only the provider can reach the image. It never runs script, even as a link's.
 *
 * Bytes become a data URL, once. Unlike a blob's, it needs no revoking, and holds on a server and beyond a worker.
 */
export function imageUrl({ format, source }: ImageBlock): string | undefined {
  if ('url' in source) return source.url.match(/^(https?:\/\/|data:image\/(png|jpe?g|gif|webp)[;,])/i)?.input
  if (!('bytes' in source)) return undefined
  const { bytes } = source
  // Browsers tell these formats apart by their bytes, and take none of them for an SVG.
  const type = /^(png|gif|webp)$/.test(format) ? format : 'jpeg'
  if (!urls.has(bytes)) urls.set(bytes, `data:image/${type};base64,${encodeBase64(bytes)}`)
  return urls.get(bytes)
}
