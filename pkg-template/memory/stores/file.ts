import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import { Model } from '../../models/model.js'
import { hasOwnSearch } from '../../storage/namespace.js'
import type { SearchStrategy, Storage } from '../../storage/storage.js'
import { extractionRule } from '../config.js'
import { HOW_TO_ANSWER, ModelExtractor, WHAT_TO_KEEP } from '../model-extractor.js'
import { textOf } from '../recall.js'
import type { ExtractionConfig, MemoryEntry, MemoryStore, MemoryStoreConfig, SearchOptions } from '../types.js'
import { Folder } from './folder.js'
import { headingOf, merged, pathOf } from './markdown.js'
import { checkText, folderIn, StoredMemories, type StoredMemory, saidAtOf, storeRules } from './stored.js'

export interface FileMemoryStoreConfig extends MemoryStoreConfig {
  /** The default is `new IndexedDbStorage()`. Files go under `memory/<name>/`, unless it is a namespace. */
  storage?: Storage
  extraction?: boolean | FileMemoryExtractionConfig
  /** Replaces the keyword search. */
  search?: SearchStrategy
}

/** `model` and `systemPrompt` are for the store's own extractor, so they do nothing beside `extractor`. */
export interface FileMemoryExtractionConfig extends ExtractionConfig {
  /** The default is the agent's model. */
  model?: Model
  /** Says what is worth keeping. The form of the answer is added to it. */
  systemPrompt?: string
}

interface MemoryFile {
  path: string
  content: string
}

const LAYOUT = 'Each content is one narrow topic in Markdown: a "# Heading" line, then a "- " line for each fact.'
const MOST_HEADINGS = 100

/** Memories as Markdown files in a storage, one for each topic. */
export class FileMemoryStore extends StoredMemories implements MemoryStore {
  readonly #folder: Folder<MemoryFile>
  readonly #strategy: SearchStrategy | undefined

  constructor(config: FileMemoryStoreConfig) {
    is.checkOptions('FileMemoryStore', config, {
      ...storeRules(),
      extraction: extractionRule({ model: is.instanceOf(Model, 'a Model'), systemPrompt: is.text }),
      search: is.object,
    })
    const folder = new Folder<MemoryFile>(folderIn(config.storage, 'memory', config.name), {
      keys: /\.(md|markdown|txt)$/i,
      parse: (path, content) => ({ path, content }),
      searchedText: ({ path, content }) => `${path.replace(/\.md$/, '')} ${content}`,
      compare: (first, second) => (first.path < second.path ? -1 : 1),
    })
    const { extraction } = config
    super(
      extraction ? { ...config, extraction: byTopic(folder, extraction === true ? {} : extraction) } : config,
      folder,
    )
    this.#folder = folder
    this.#strategy = config.search
  }

  /** Each result's metadata has its `score`, and its `path`, which is also its id. */
  async search(query: string, options?: SearchOptions): Promise<MemoryEntry[]> {
    const found = await this.#find(query, this.mostResults(options, is.count))
    return found.map(([{ path, content }, score]) => ({ content, metadata: { path, score } }))
  }

  /** Gives the file's path, which comes from the first line. If there is such a file, it gains the lines that it lacks. */
  async add(content: string, metadata?: Record<string, JSONValue>): Promise<string> {
    checkText('add', 'content', content)
    const path = pathOf(content)
    await this.#folder.update(path, (file) => (file ? merged(file.content, content) : content), saidAtOf(metadata))
    const { storage } = this.#folder
    const data = this.#strategy?.index && (await storage.read(path))
    if (data) await this.#strategy?.index?.(storage, path, data)
    return path
  }

  /** Every file, by path. */
  async list(): Promise<StoredMemory[]> {
    return (await this.#folder.list()).map(({ path, content }) => ({ id: path, content }))
  }

  async delete(id: string): Promise<void> {
    checkText('delete', 'id', id)
    await this.#folder.delete(id)
  }

  async #find(query: string, most: number): Promise<[MemoryFile, number][]> {
    const { storage } = this.#folder
    const ranked = await (this.#strategy?.search(storage, query) ?? (hasOwnSearch(storage) && storage.search?.(query)))
    if (!ranked) return this.#folder.search(query, most)
    const found: [MemoryFile, number][] = []
    for (const { key, score } of ranked) {
      if (found.length === most) break
      // Another index may still have a file that was deleted.
      const file = await this.#folder.read(key)
      if (file) found.push([file, score])
    }
    return found
  }
}

/** The model is shown the headings that are nearest the conversation, so that it adds to those files. */
function byTopic(folder: Folder<MemoryFile>, config: FileMemoryExtractionConfig): ExtractionConfig {
  const { model, systemPrompt: guidance = WHAT_TO_KEEP, ...rest } = config
  const extractor: ExtractionConfig['extractor'] = {
    async extract(messages, context) {
      const nearest = await folder.search(messages.map(textOf).join('\n'), MOST_HEADINGS)
      const files = new Set([...nearest.map(([file]) => file), ...(await folder.list())].map(({ content }) => content))
      const headings = [...files].slice(0, MOST_HEADINGS).map((content) => headingOf(content).slice(0, 100))
      const reuse = headings.length > 0 ? ` Where one of these headings fits, use it: ${JSON.stringify(headings)}` : ''
      const systemPrompt = `${guidance}\n\n${HOW_TO_ANSWER} ${LAYOUT}${reuse}`
      return new ModelExtractor({ ...(model && { model }), systemPrompt }).extract(messages, context)
    },
  }
  return { ...rest, extractor: rest.extractor ?? extractor }
}
