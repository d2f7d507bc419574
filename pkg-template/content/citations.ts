import { list } from './fields.js'

/** Where in its source a citation points. */
export type CitationLocation =
  | { type: 'documentChar'; documentIndex: number; start: number; end: number }
  | { type: 'documentPage'; documentIndex: number; start: number; end: number }
  | { type: 'documentChunk'; documentIndex: number; start: number; end: number }
  | { type: 'searchResult'; searchResultIndex: number; start: number; end: number }
  | { type: 'web'; url: string; domain?: string }

/** A passage of the source. */
export type CitationSourceContent = { text: string }

/** A passage of the answer. */
export type CitationGeneratedContent = { text: string }

export interface Citation {
  location: CitationLocation
  source: string
  sourceContent: CitationSourceContent[]
  title: string
}

export interface CitationsBlockData {
  citations: Citation[]
  content: CitationGeneratedContent[]
}

/** Part of an answer, with the sources that support it. */
export class CitationsBlock implements CitationsBlockData {
  readonly type = 'citationsBlock'
  readonly citations: Citation[]
  readonly content: CitationGeneratedContent[]

  constructor(data: CitationsBlockData) {
    this.citations = list('citations.citations', data?.citations)
    this.content = list('citations.content', data.content)
  }

  toJSON(): { citations: CitationsBlockData } {
    return { citations: { citations: this.citations, content: this.content } }
  }

  static fromJSON(data: { citations: CitationsBlockData }): CitationsBlock {
    return new CitationsBlock(data.citations)
  }
}
