import { type ContentBlock, type ContentBlockData, contentBlockFromData } from '../../content/message.js'
import { readFile } from './read-file.js'

export type Piece = string | Blob | ContentBlock | ContentBlockData

/** What a person sends: text, a file, or a list of texts, files and blocks. */
export type Attachable = string | Blob | Iterable<Piece>

/** The content of a message. It rejects with an `AttachmentError` for the first file that cannot be sent. */
export async function toBlocks(pieces: Piece[]): Promise<ContentBlock[]> {
  const blocks: ContentBlock[] = []
  // One at a time, since a decoded photo takes 50 MB or more.
  for (const piece of pieces) {
    blocks.push(...blocksOf(isFile(piece) ? await readFile(piece) : piece))
  }
  return blocks
}

/** For a piece that is not a file. Blank text gives none. */
export function blocksOf(piece: Piece): ContentBlock[] {
  if (typeof piece !== 'string') return [contentBlockFromData(piece as ContentBlockData)]
  return piece.trim() ? [contentBlockFromData({ text: piece })] : []
}

/** A copy, since a file input's list is emptied with its form. Undefined if it is no input at all. */
export function piecesOf(input: Attachable): Piece[] | undefined {
  const pieces = typeof input === 'string' || isFile(input as Piece) ? [input] : input
  return Symbol.iterator in Object(pieces) ? [...(pieces as Iterable<Piece>)].filter(isChosen) : undefined
}

/** For a file input with nothing chosen, a form's data has a file with no name and no bytes. */
function isChosen(piece: Piece): boolean {
  return (piece as File)?.name !== '' || (piece as File).size !== 0
}

/** A file from another frame is no instance of this one's `Blob`. */
export function isFile(piece: Piece): piece is Blob {
  return !!(piece as Partial<Blob>)?.arrayBuffer
}
