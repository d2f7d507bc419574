// Spells a conversation, once Rust has repaired it, as the AI SDK's prompt.

import { warnOnce } from '../../base/logging.js'
import type { JSONValue } from '../../content/json.js'
import type { ToolChoice, ToolSpec } from '../../content/tool-spec.js'
import type { WrittenHistory } from '../../content/written-history.js'
import { cachePoint, mergeProviderData } from './caching.js'
import { type PartRecord, replayed } from './replay.js'
import {
  type Item,
  type ProviderData,
  protocolOf,
  type SupportedUrls,
  type VercelLanguageModel,
} from './specification.js'

/** What `prepareForeignCall` gives. */
export interface Prepared {
  messages: { role: 'user' | 'assistant'; content: Block[]; replay?: PartRecord[] }[]
  system: Block[]
  tools: (ToolSpec & { strict?: true })[]
  afterTools?: CachePoint
  /** Those of `temperature` and `topP` that the model takes. */
  sampling: object
  /** Options for OpenAI's provider, which go over the user's own. */
  openai?: ProviderData[string]
  outputSchema?: object
  needsRestoring: boolean
  warnings: string[]
}

type Block =
  | { kind: 'text' | 'reasoning'; text?: string }
  | { kind: 'guardContent'; text?: string; note: string }
  | { kind: 'citations'; passages: { text?: string }[] }
  | { kind: 'toolUse'; id: string; name: string; input: JSONValue }
  | ToolResult
  | CachePoint
  | Media

type ToolResult = { kind: 'toolResult'; id: string; isError: boolean; content: Block[] }
type CachePoint = { kind: 'cachePoint'; ttl?: string }
type Media = {
  kind: 'image' | 'audio' | 'video' | 'document'
  mediaType: string
  base64?: string
  /** Its place among the history's media, where Rust has not seen the base64. */
  held?: number
  url?: string
  fileId?: string
  texts?: string[]
  /** What the model is told if the file is left out. */
  note: string
}

const FILE_FOLLOWS = '(A file, which is in the next message.)'
/** The word in a provider's complaint that it takes no file by id. */
const BY_ID = 'reference'

export class PromptWriter {
  readonly #model: VercelLanguageModel
  readonly #history: WrittenHistory
  readonly #supportedUrls: SupportedUrls
  readonly #toolNames = new Map<string, string>()
  /** The media types that have been written, `BY_ID` among them, and whether the provider may take each. */
  readonly #mediaTypes = new Map<string, boolean>()

  constructor(model: VercelLanguageModel, history: WrittenHistory, supportedUrls: SupportedUrls = {}) {
    this.#model = model
    this.#history = history
    this.#supportedUrls = supportedUrls
  }

  /** The call's `prompt`, `tools` and `toolChoice`. */
  write({ system, messages, tools: specs, afterTools }: Prepared, choice: ToolChoice | undefined): Item {
    const prompt = [...this.#system(system), ...messages.flatMap((message) => this.#turn(message))]
    if (specs.length === 0) return { prompt }
    const tools = specs.map(({ name, description, strict, inputSchema = { type: 'object', properties: {} } }) => ({
      type: 'function',
      name,
      description,
      inputSchema,
      ...(strict && { strict }),
    }))
    if (afterTools) this.#cacheUpTo(tools.at(-1), afterTools)
    return { prompt, tools, ...(choice && { toolChoice: toolChoice(choice) }) }
  }

  /** From now on leaves out files of the type that `complaint` names. Says whether that changes anything. */
  giveUpFilesNamedIn(complaint: string): boolean {
    const [type] = [...this.#mediaTypes].find(([type, isSent]) => isSent && complaint.includes(type)) ?? []
    if (type) this.#mediaTypes.set(type, false)
    return type !== undefined
  }

  /** One message, unless a cache point divides it: some providers take no more. */
  #system(blocks: Block[]): Item[] {
    const messages: Item[] = []
    for (const { text, providerOptions } of this.#parts(blocks, 'a system prompt')) {
      const last = messages.at(-1)
      const message = last && !last.providerOptions ? last : { role: 'system', content: '' }
      if (message !== last) messages.push(message)
      const content = message.content ? `${message.content}\n\n${text}` : text
      Object.assign(message, { content }, providerOptions && { providerOptions })
    }
    return messages
  }

  #turn({ role, content, replay }: Prepared['messages'][number]): Item[] {
    // Other providers drop a file in a reply without a word.
    const takesFiles = role === 'user' || protocolOf(this.#model) === 'google'
    const parts = this.#parts(content, takesFiles ? undefined : "an assistant's message")
    if (role === 'assistant') return [{ role, content: orBlank(replay ? replayed(parts, replay) : parts) }]
    const results = parts.filter(({ type }) => type === 'tool-result')
    const rest = parts.filter(({ type }) => type !== 'tool-result')
    if (results.length === 0) return [{ role, content: rest }]
    return [{ role: 'tool', content: results }, ...(rest.length > 0 ? [{ role, content: rest }] : [])]
  }

  /** `noFilesIn` names the place, if it is one that takes no files. */
  #parts(blocks: Block[], noFilesIn?: string): Item[] {
    const parts: Item[] = []
    for (const block of blocks) {
      if (block.kind === 'cachePoint') {
        this.#cacheUpTo(parts.at(-1), block)
        continue
      }
      const made = this.#part(block)
      if (made && (!noFilesIn || made.every(({ type }) => type !== 'file'))) parts.push(...made)
      else {
        this.#warn(block.kind, made && noFilesIn)
        if ('note' in block) parts.push(textPart(block.note))
      }
    }
    return parts
  }

  #part(block: Exclude<Block, CachePoint>): Item[] | undefined {
    switch (block.kind) {
      case 'text':
      case 'guardContent':
        return block.text === undefined ? undefined : [textPart(block.text)]
      case 'citations':
        return [textPart(block.passages.map(({ text }) => text).join(''))]
      case 'reasoning':
        return block.text ? [{ type: 'reasoning', text: block.text }] : []
      case 'toolUse':
        this.#toolNames.set(block.id, block.name)
        return [{ type: 'tool-call', toolCallId: block.id, toolName: block.name, input: block.input }]
      case 'toolResult':
        return this.#result(block)
      default:
        return block.texts?.filter((text) => text.trim()).map(textPart) ?? this.#file(block)
    }
  }

  #file({ mediaType, base64, held, url, fileId }: Media): Item[] | undefined {
    if (this.#mediaTypes.get(mediaType) === false || (url !== undefined && !this.#fetches(mediaType, url)))
      return undefined
    this.#mediaTypes.set(mediaType, true)
    if (fileId !== undefined) return this.#uploaded(mediaType, fileId)
    const bytes = held === undefined ? base64 : this.#history.base64(held)
    const data = url === undefined ? bytes : new URL(url)
    if (this.#model.specificationVersion === 'v3') return [{ type: 'file', mediaType, data }]
    return [{ type: 'file', mediaType, data: url === undefined ? { type: 'data', data } : { type: 'url', url: data } }]
  }

  /** Version 3 has no form for an uploaded file, and Google's provider knows one by its URL. */
  #uploaded(mediaType: string, id: string): Item[] | undefined {
    const { specificationVersion, provider } = this.#model
    const hasForm = specificationVersion !== 'v3' && protocolOf(this.#model) !== 'google'
    if (!hasForm || this.#mediaTypes.get(BY_ID) === false) return undefined
    this.#mediaTypes.set(BY_ID, true)
    return [{ type: 'file', mediaType, data: { type: 'reference', reference: { [provider.replace(/\..*/, '')]: id } } }]
  }

  #fetches(mediaType: string, url: string): boolean {
    return Object.entries(this.#supportedUrls).some(
      ([types, patterns]) =>
        mediaType.startsWith(types.replace(/\*.*/, '')) && patterns.some((pattern) => pattern.test(url.toLowerCase())),
    )
  }

  /** The result, and any files that have to follow it as the user's own. */
  #result({ id, isError, content }: ToolResult): Item[] {
    const parts = this.#parts(content)
    const result = { type: 'tool-result', toolCallId: id, toolName: this.#toolNames.get(id) }
    const files = parts.filter(({ type }) => type === 'file')
    // An error is only text. And on Chat Completions, providers show the model a list of parts as its JSON.
    if (files.length > 0 && !isError && protocolOf(this.#model) !== 'openai-chat') {
      const value = this.#model.specificationVersion === 'v3' ? parts.map(v3ResultPart) : parts
      return [{ ...result, output: { type: 'content', value } }]
    }
    const value = parts.map(({ text = FILE_FOLLOWS }) => text).join('\n')
    return [{ ...result, output: { type: isError ? 'error-text' : 'text', value } }, ...files]
  }

  #cacheUpTo(item: Item | undefined, { ttl }: CachePoint): void {
    const point = cachePoint(this.#model, ttl)
    if (!point) this.#warn('cachePoint')
    else if (item) item.providerOptions = mergeProviderData(item.providerOptions, point)
  }

  #warn(kind: string, place?: string): void {
    const content = `this ${kind} content${place ? ` in ${place}` : ''}`
    warnOnce(`${this.#model.provider} cannot take ${content}, so it was left out of the request.`)
  }
}

function textPart(text: string): Item {
  return { type: 'text', text }
}

/** A reply may have held only reasoning that does not go back, and providers refuse an empty message. */
function orBlank(parts: Item[]): Item[] {
  return parts.length > 0 ? parts : [textPart('(empty)')]
}

/** Version 3 has types of its own for files in a tool's result. */
function v3ResultPart(part: Item): Item {
  if (part.type !== 'file') return part
  const { data, mediaType } = part
  const kind = String(mediaType).startsWith('image/') ? 'image' : 'file'
  return data instanceof URL ? { type: `${kind}-url`, url: data.href } : { type: `${kind}-data`, data, mediaType }
}

function toolChoice(choice: ToolChoice): Item {
  if ('tool' in choice) return { type: 'tool', toolName: choice.tool.name }
  return { type: 'any' in choice ? 'required' : 'auto' }
}
