import type { Agent } from '../agent/agent.js'
import type { JSONSchema } from '../content/json.js'
import type { SchemaInput, StandardSchema } from '../contract/schema.js'
import type { Tool } from '../contract/tool.js'
import type { ZodToolConfig } from '../tools/zod-tool.js'
import type { GraphSource, GraphStore } from '../ui/graph-types.js'
import type { AgentStore, Approval, ToolPart } from '../ui/types.js'

/** An agent, or a store: `getAgentStore`'s, or that of an agent which runs elsewhere. */
export type AgentSource<Output = unknown> = Agent<Output> | AgentStore<Output>

/** A graph or a swarm, or its store. */
export type GraphOrStore = GraphSource | GraphStore

/** Whatever a binding can show. */
export type ChatSource = AgentSource | GraphOrStore

/** State that a framework can follow: an agent's store, or threads. */
export interface Subscribable<State = object> {
  readonly subscribe: (listener: () => void) => () => void
  readonly getSnapshot: () => State
  readonly getInitialSnapshot: () => State
}

/** All the functions of a store but those that read it. */
export type Actions<Store> = Omit<Store, keyof Subscribable>

/** As `createThreads` gives. */
export interface ThreadSource extends Subscribable {
  readonly open: (id: string) => Promise<AgentSource>
}

/** The thread that `useThreads` was asked to open. */
export interface OpenThread<Threads extends ThreadSource> {
  /** Its agent. While it is being opened, this is still the one before. */
  readonly agent: Awaited<ReturnType<Threads['open']>> | undefined
  /** Why it could not be opened. */
  readonly openError: Error | undefined
}

/** All that an agent needs of the components under one provider. Only `ready` waits, so it can be mirrored in a worker. */
export interface Mounted {
  /** The tools now, one for each name. Each is the same object for as long as the provider lasts. */
  tools(): Tool[]
  /** The context now: a description, and a value as JSON text. */
  context(): [description: string, json: string][]
  /** Calls the listener at once when the tools may have changed. */
  subscribe(listener: () => void): () => void
  /** Resolves once the state that has been set shows in `tools`, in their callbacks and in `context`. */
  ready(hasToolRun: boolean): Promise<unknown>
}

/** A value of which any part may be yet to come. */
export type Unfinished<T> = T extends readonly (infer Item)[]
  ? Unfinished<Item>[]
  : T extends object
    ? { [Key in keyof T]?: Unfinished<T[Key]> }
    : T

/** A tool's part of a message, for drawing. Narrow it on `status`. */
export type ToolCallProps<Input = Record<string, unknown>, Output = unknown> = Omit<
  ToolPart,
  'status' | 'input' | 'output'
> & {
  /** The question that this call waits on. */
  readonly approval: Approval | undefined
  /** Runs the call, with another input if one is given. With no `approval`, it does nothing. */
  readonly approve: (options?: { input?: Input }) => Promise<void>
  /** Refuses the call. With no `approval`, it does nothing. */
  readonly deny: (options?: { reason?: string }) => Promise<void>
} & (
    | { readonly status: 'success'; readonly input: Input; readonly output: Output }
    | { readonly status: 'paused'; readonly input: Input; readonly output: undefined }
    | {
        readonly status: Exclude<ToolPart['status'], 'success' | 'paused'>
        /** As much as has arrived. The schema may not have passed it. */
        readonly input: Unfinished<Input>
        readonly output: undefined
      }
  )

export type ToolSchema = StandardSchema | JSONSchema | undefined

/** The options of `tool()`. */
export interface ToolOptions<Schema extends ToolSchema, Output>
  extends Omit<ZodToolConfig<Schema extends StandardSchema ? Schema : undefined, Output>, 'inputSchema'> {
  description: string
  /** A Standard Schema parses and types the input. A plain JSON Schema is only shown to the model. */
  inputSchema?: Schema
}

/** What a tool's `render` is given. */
export type RenderProps<Schema extends ToolSchema, Output> = ToolCallProps<
  Schema extends StandardSchema ? SchemaInput<Schema> : Record<string, unknown>,
  Output
>
