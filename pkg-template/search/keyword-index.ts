import { rust } from '../runtime/wasm.js'
import { searchPart } from '../wasm/parts/search.js'

export interface Match {
  key: string
  /** Above 0. Higher is more relevant. */
  score: number
}

interface Entry {
  text: string
  /** Worked out at the next search. */
  terms?: Uint32Array
}

/** Holds texts under keys, and their terms, for `src/search/` to rank. Only new and changed texts are read again. */
export class KeywordIndex {
  readonly #entries = new Map<string, Entry>()
  #joined: { keys: string[]; terms: Uint32Array } | undefined

  set(key: string, text: string): void {
    if (this.#entries.get(key)?.text === text) return
    this.#entries.set(key, { text })
    this.#joined = undefined
  }

  delete(key: string): void {
    if (this.#entries.delete(key)) this.#joined = undefined
  }

  keepOnly(keys: { has(key: string): boolean }): void {
    for (const key of this.#entries.keys()) if (!keys.has(key)) this.delete(key)
  }

  /** Best first. `breakTie` orders keys of equal score. */
  search(query: string, most = Number.POSITIVE_INFINITY, breakTie = byKey): Match[] {
    if (typeof query !== 'string') throw new TypeError('search: the query must be a string')
    this.#joined ??= this.#join()
    const { keys, terms } = this.#joined
    const scores = rust(searchPart).scoreEntries(terms, fold(query))
    // Numbers sort much faster than matches do, and a common word matches everything.
    const lowest = scores.slice().sort()[scores.length - most] ?? 0
    const matches: Match[] = []
    scores.forEach((score, index) => {
      if (score > 0 && score >= lowest) matches.push({ key: keys[index] as string, score })
    })
    return matches.sort((first, second) => second.score - first.score || breakTie(first.key, second.key)).slice(0, most)
  }

  #join() {
    const entries = [...this.#entries.values()]
    const unread = entries.filter(({ terms }) => !terms)
    const read = rust(searchPart).indexEntries(
      fold(unread.map(({ text }) => `${text.replaceAll('\0', ' ')}\0`).join('')),
    )
    let start = 0
    for (const entry of unread) {
      const end = read.indexOf(0, start) + 1
      entry.terms = read.subarray(start, end)
      start = end
    }
    const pieces = entries.map(({ terms }) => terms as Uint32Array)
    const terms = new Uint32Array(pieces.reduce((sum, { length }) => sum + length, 0))
    let offset = 0
    for (const piece of pieces) {
      terms.set(piece, offset)
      offset += piece.length
    }
    return { keys: [...this.#entries.keys()], terms }
  }
}

/** A short name for a text, fit for a key. */
export function fingerprint(text: string): string {
  return rust(searchPart).fingerprintText(text).toString(36)
}

function fold(text: string): string {
  return text.normalize('NFKD').toLowerCase()
}

function byKey(first: string, second: string): number {
  return first < second ? -1 : 1
}
