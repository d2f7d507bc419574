// The parts of the AI SDK's language model specification, versions 3 and 4, that the adapter uses. They are written out
// here so that Belay needs no package of the AI SDK, not even for types.
import type { JSONValue } from '../../content/json.js'

/** A language model from any AI SDK provider, such as `openai('gpt-5.4')`. */
export interface VercelLanguageModel {
  readonly specificationVersion: 'v3' | 'v4'
  readonly provider: string
  readonly modelId: string
  readonly supportedUrls?: PromiseLike<SupportedUrls> | SupportedUrls
  /** The options and the parts differ between the versions, so they are left open. */
  doStream(options: never): PromiseLike<{ stream: ReadableStream<unknown> }>
}

/** The URLs that a provider fetches by itself, for each pattern of media types. */
export type SupportedUrls = Record<string, RegExp[]>

/** Options or metadata, under the name of the provider that they are for. */
export type ProviderData = Record<string, Record<string, JSONValue | undefined>>

/** A message, a part of one, or a tool. */
export interface Item {
  [field: string]: unknown
  providerOptions?: ProviderData
}

export interface StreamResult {
  stream: ReadableStream<StreamPart>
  request?: { body?: unknown }
  response?: { headers?: Record<string, string> }
}

export type StreamPart = { providerMetadata?: ProviderData } & (
  | { type: 'stream-start'; warnings?: Warning[] }
  | { type: 'text-start' | 'text-end' | 'reasoning-start' | 'reasoning-end'; id: string }
  | { type: 'text-delta' | 'reasoning-delta' | 'tool-input-delta'; id: string; delta: string }
  | { type: 'tool-input-start'; id: string; toolName: string; providerExecuted?: boolean; inputEncoding?: string }
  | {
      type: 'tool-call'
      toolCallId: string
      toolName: string
      input?: string | object | null
      providerExecuted?: boolean
    }
  | FilePart
  | { type: 'error'; error: unknown }
  | FinishPart
)

export interface FilePart {
  type: 'file'
  mediaType: string
  /** Version 3 has the bytes or their base64, and version 4 wraps those or a URL. */
  data?: string | Uint8Array | { data?: string | Uint8Array; url?: URL }
}

export interface FinishPart {
  type: 'finish'
  finishReason?: { unified?: string; raw?: string | null }
  usage?: {
    inputTokens?: { total?: number; cacheRead?: number; cacheWrite?: number }
    outputTokens?: { total?: number; reasoning?: number }
  }
}

export interface Warning {
  type: string
  feature?: string
  setting?: string
  details?: string
  message?: string
}

/** The native protocol whose errors and cache settings a provider's are most like. */
export function protocolOf({ provider }: VercelLanguageModel): string {
  if (provider.includes('anthropic')) return 'anthropic'
  if (provider.includes('bedrock')) return 'bedrock'
  if (provider.startsWith('google')) return 'google'
  return provider.endsWith('responses') ? 'openai-responses' : 'openai-chat'
}
