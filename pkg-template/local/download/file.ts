// Where a download goes as it arrives.

/** What is known of the version that is being fetched. */
export interface FileVersion {
  validator: string | undefined
  totalBytes: number | undefined
}

/** Chunks are gathered into pieces of this size, which is the most that a closed tab loses. */
const PIECE_BYTES = 8 << 20

/** A file that grows at its end, and is kept only in `Blob`s. Its methods are called one at a time. */
export class GrowingFile implements FileVersion {
  validator: string | undefined
  totalBytes: number | undefined
  bytes = 0
  protected pieces: Blob[] = []
  #chunks: Uint8Array<ArrayBuffer>[] = []
  #chunkBytes = 0

  /** Empties it. */
  async restart({ validator, totalBytes }: FileVersion): Promise<void> {
    this.validator = validator
    this.totalBytes = totalBytes
    this.pieces = []
    this.#chunks = []
    this.bytes = this.#chunkBytes = 0
  }

  async append(chunk: Uint8Array<ArrayBuffer>): Promise<void> {
    this.#chunks.push(chunk)
    this.#chunkBytes += chunk.length
    this.bytes += chunk.length
    if (this.#chunkBytes >= PIECE_BYTES) await this.flush()
  }

  async flush(): Promise<void> {
    const piece = new Blob(this.#chunks.splice(0))
    this.#chunkBytes = 0
    if (piece.size > 0) this.pieces.push(await this.keep(piece, this.bytes - piece.size))
  }

  /** Says that it is whole. */
  async finish(): Promise<Blob> {
    await this.flush()
    return new Blob(this.pieces)
  }

  protected async keep(piece: Blob, _offset: number): Promise<Blob> {
    return piece
  }
}
