// What a model in the page has to do, in the words of Chat Completions, and the `fetch` that lets Rust talk to it.
import { toError } from '../base/errors.js'
import { ContextWindowOverflowError, ModelError } from '../models/errors.js'
import { rust } from '../runtime/wasm.js'

/** A model that is ready to answer. It is asked for one reply at a time. */
export interface Engine {
  /** In tokens, if the engine knows it. */
  readonly contextWindow?: number | undefined
  /** Set by a failure that it cannot come back from, so that the next call starts another. */
  readonly isBroken?: boolean
  /** Writes one reply to `emit`, the last choice with a `finish_reason`. It stops when the signal aborts. */
  complete(request: ChatRequest, emit: (chunk: ChatChunk) => void, signal: AbortSignal): Promise<void>
  /** Frees its memory. */
  close(): void
}

/** The body that Rust writes: the history is repaired, and the schemas are fitted. */
export interface ChatRequest {
  messages: ChatMessage[]
  tools?: { type: 'function'; function: { name: string; description: string; parameters: object } }[]
  tool_choice?: 'auto' | 'required' | { type: 'function'; function: { name: string } }
  response_format?: { type: 'json_schema'; json_schema: { name: string; schema: object } }
  max_completion_tokens?: number
  temperature?: number
  top_p?: number
}

export interface ChatMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  /** A list only if it has media. */
  content: string | null | { type: string; text?: string }[]
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}

export interface ChatChunk {
  choices: {
    index?: number
    delta: {
      content?: string | null
      tool_calls?: { index: number; id?: string; function?: { name?: string; arguments?: string } }[]
    }
    finish_reason?: string | null
  }[]
  usage?: { prompt_tokens: number; completion_tokens: number; total_tokens: number } | null
}

/** Answers a request as a server would. The engine does not wait for a reader, and `onEnd` is called when it is done. */
export function respond(owner: string, engine: Engine, { body, signal }: RequestInit, onEnd: () => void): Response {
  const encoder = new TextEncoder()
  const events = new ReadableStream<Uint8Array>({
    start(reply) {
      const send = (data: string) => signal?.aborted || reply.enqueue(encoder.encode(`data: ${data}\n\n`))
      const write = async () => {
        const request = await new Response(body).json()
        await engine.complete(request, (chunk) => send(JSON.stringify(chunk)), signal as AbortSignal)
        send('[DONE]')
        reply.close()
      }
      const fail = (thrown: unknown) => {
        const error = engineError(owner, thrown)
        if (signal?.aborted || !(error instanceof ContextWindowOverflowError)) return reply.error(error)
        // From a server's words, Rust also finds an input that can never fit, and leaves it out of later requests.
        send(JSON.stringify({ error: { code: 'context_length_exceeded', message: error.message } }))
        reply.close()
      }
      write().catch(fail).finally(onEnd)
    },
  })
  return new Response(events, { headers: { 'content-type': 'text/event-stream' } })
}

/** Whatever an engine's words, its failure is no network's, and the same request would fail again. */
export function engineError(owner: string, thrown: unknown): ModelError {
  if (thrown instanceof ModelError) return thrown
  const Class = rust().saysOverflow(thrown) ? ContextWindowOverflowError : ModelError
  return new Class(`${owner}: ${toError(thrown).message}`, { cause: thrown })
}
