import { type ContentBlock, type ContentBlockData, contentBlockFromData } from '../../content/message.js'
import { readFile } from './read-file.js'

type Piece = string | Blob | ContentBlock | ContentBlockData

/** What a person sends: text, a file, or a list of texts, files and blocks. */
export type Attachable = string | Blob | Iterable<Piece>

/** The content of a message. It rejects with an `AttachmentError` for the first file that cannot be sent. */
export async function toBlocks(input: Attachable): Promise<ContentBlock[]> {
  const pieces = (typeof input === 'object' && input && Symbol.iterator in input ? [...input] : [input]) as Piece[]
  const blocks: ContentBlock[] = []
  // One at a time, since a decoded photo takes 50 MB or more.
  for (const piece of pieces) {
    if (typeof piece !== 'string') blocks.push(contentBlockFromData(isFile(piece) ? await readFile(piece) : piece))
    else if (piece.trim()) blocks.push(contentBlockFromData({ text: piece }))
  }
  return blocks
}

/** A file from another frame is no instance of this one's `Blob`. */
function isFile(piece: Piece): piece is Blob {
  return !!(piece as Partial<Blob>)?.arrayBuffer
}
