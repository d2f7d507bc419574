import type { ContentBlockData } from '../../content/message.js'
import { rust } from '../../runtime/wasm.js'
import { attachmentsPart } from '../../wasm/parts/attachments.js'
import { AttachmentError, type AttachmentProblem } from './error.js'
import { fitPicture } from './picture.js'

/** Enough for a camera's notes, and for the first names in an archive. */
const HEAD_BYTES = 1 << 17

export async function readFile(file: Blob): Promise<ContentBlockData> {
  const name = (file as File).name || 'file'
  const refuse = (reason: AttachmentProblem, words: string): never => {
    throw new AttachmentError(name, reason, words)
  }
  // A folder that was dropped, or a file that has been moved since it was chosen.
  const read = async (blob: Blob) =>
    new Uint8Array(await blob.arrayBuffer().catch(() => refuse('unreadable', 'could not be read')))

  const extension = name.toLowerCase().match(/\.(\w+)\s*$/)?.[1] ?? ''
  const plan =
    rust(attachmentsPart).planAttachment(extension, await read(file.slice(0, HEAD_BYTES))) ??
    refuse('unsupported', 'is not a kind of file that can be sent. Try a picture, a PDF or UTF-8 text')
  let { kind, format, mostBytes, encoding } = plan
  const checkSize = (size: number) =>
    size > mostBytes && refuse('tooLarge', `is over the limit of ${mostBytes / 1e6} MB`)
  checkSize(file.size)

  let content = file
  if (kind === 'image') {
    ;[content, format] = await fitPicture(file, plan).catch(() =>
      refuse('unsupported', 'is a picture that this browser cannot open. Save it as JPEG or PNG'),
    )
  }
  let bytes = await read(content)
  if (encoding) {
    const text =
      decode(bytes, encoding) ??
      refuse('notUtf8', 'is not plain UTF-8 text. Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8")')
    if (!text.trim()) refuse('empty', 'is empty')
    bytes = new TextEncoder().encode(text)
    checkSize(bytes.length)
  }
  return { [kind]: { name, format, source: { bytes } } } as unknown as ContentBlockData
}

function decode(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
    // UTF-16 with no byte order mark is valid UTF-8 with a zero in each character.
    return text.includes('\0') ? undefined : text
  } catch {
    return undefined
  }
}
